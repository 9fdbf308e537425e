#pragma once

#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "plog/frames.hpp"

// A stored structure lists its fields once, in a `fields(io, value)` overload, and `FieldWriter` and
// `FieldReader` both follow that list. Integers and enumerations are little-endian in their own width,
// bytes and lists have a varint length in front, and an optional value a byte that is 0 or 1.
namespace redorep::plog {

template <typename T>
concept Scalar = std::is_integral_v<T> || std::is_enum_v<T>;

/// Lets one `fields` overload take both the constant and the writable form of a type.
template <typename Value, typename T>
concept Is = std::same_as<std::remove_const_t<Value>, T>;

class FieldWriter {
 public:
  explicit FieldWriter(Buffer& out) : out_(out) {}

  template <typename... Values>
  void operator()(const Values&... values) {
    if constexpr ((std::unsigned_integral<Values> && ...) && (!std::same_as<Values, bool> && ...)) {
      out_.put_all(values...);
    } else {
      (put(values), ...);
    }
  }

 private:
  template <Scalar T>
  void put(T value) {
    out_.put(static_cast<std::make_unsigned_t<T>>(value));
  }
  void put(bool value) { out_.put(static_cast<u8>(value)); }
  void put(Bytes bytes) { put_string(out_, bytes); }
  void put(const std::string& text) { put_string(out_, text); }
  void put(const Buffer& bytes) { put_string(out_, bytes.view()); }
  void put(const Position& position) { put_position(out_, position); }
  template <typename T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }
  template <typename T>
  void put(const std::vector<T>& values) {
    put_varint(out_, values.size());
    for (const T& value : values) put(value);
  }
  template <typename T>
    requires std::is_class_v<T>
  void put(const T& value) {
    fields(*this, value);
  }

  Buffer& out_;
};

class FieldReader {
 public:
  explicit FieldReader(StoredView& in) : in_(in) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (take(values), ...);
  }

 private:
  template <Scalar T>
  void take(T& value) {
    value = static_cast<T>(in_.take<std::make_unsigned_t<T>>());
  }
  void take(bool& value) { value = in_.take<u8>() != 0; }
  void take(Bytes& bytes) { bytes = in_.take_string(); }
  void take(std::string& text) { text = in_.take_string(); }
  void take(Buffer& bytes) { bytes = Buffer(in_.take_string()); }
  void take(Position& position) { position = take_position(in_); }
  template <typename T>
  void take(std::optional<T>& value) {
    value.reset();
    if (in_.take<u8>() != 0) take(value.emplace());
  }
  template <typename T>
  void take(std::vector<T>& values) {
    values.clear();
    for (u64 left = in_.take_varint(); left > 0; --left) take(values.emplace_back());
  }
  template <typename T>
    requires std::is_class_v<T>
  void take(T& value) {
    fields(*this, value);
  }

  StoredView& in_;
};

void fields(auto& io, Is<TransactionId> auto& id) {
  io(id.container, id.xid.segment, id.xid.slot, id.xid.wrap);
}

void fields(auto& io, Is<oracle::Incarnation> auto& incarnation) {
  io(incarnation.id, incarnation.first_scn);
}

void fields(auto& io, Is<ThreadCursor> auto& cursor) {
  io(cursor.thread, cursor.sequence, cursor.block, cursor.records);
}

}  // namespace redorep::plog

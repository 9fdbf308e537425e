#pragma once

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace redorep {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i64 = std::int64_t;

/// Bytes that something else owns. They need not be text.
using Bytes = std::string_view;

template <std::unsigned_integral T>
constexpr T byte_swapped(T value) {
  if constexpr (sizeof(T) == 2) return __builtin_bswap16(value);
  if constexpr (sizeof(T) == 4) return __builtin_bswap32(value);
  if constexpr (sizeof(T) == 8) return __builtin_bswap64(value);
  return value;
}

/// Reads an integer from a place that the caller has checked. For untrusted offsets use `ByteView`.
template <std::unsigned_integral T>
T load(const char* at, std::endian order = std::endian::little) {
  T value;
  std::memcpy(&value, at, sizeof value);
  // A branch is always foreseen here. A conditional move would delay whatever depends on the value.
  if (__builtin_expect_with_probability(order == std::endian::native, true, 1.0)) return value;
  return byte_swapped(value);
}

template <std::unsigned_integral T>
void store(char* at, T value, std::endian order = std::endian::little) {
  if (order != std::endian::native) value = byte_swapped(value);
  std::memcpy(at, &value, sizeof value);
}

/// `memcpy` that makes no call for the few bytes of a typical column. Returns the end.
inline char* copy_short(char* out, Bytes bytes) {
  const char* in = bytes.data();
  const std::size_t size = bytes.size();
  if (size > 16) {
    std::memcpy(out, in, size);
  } else if (size >= 8) {
    std::memcpy(out, in, 8);
    std::memcpy(out + size - 8, in + size - 8, 8);
  } else if (size >= 4) {
    std::memcpy(out, in, 4);
    std::memcpy(out + size - 4, in + size - 4, 4);
  } else if (size != 0) {
    out[0] = in[0];
    out[size / 2] = in[size / 2];
    out[size - 1] = in[size - 1];
  }
  return out + size;
}

/// A growing run of bytes for hot paths: unlike `std::string`, it does not clear what it adds.
class Buffer {
 public:
  /// So many bytes past its end may always be read, which lets a short value be copied in one fixed step.
  static constexpr std::size_t slack = 32;

  Buffer() = default;
  explicit Buffer(Bytes bytes) { append(bytes); }
  Buffer(Buffer&& other) noexcept { swap(other); }
  Buffer& operator=(Buffer&& other) noexcept {
    swap(other);
    other.clear();
    return *this;
  }

  char* data() { return data_.get(); }
  const char* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  std::size_t capacity() const { return capacity_; }
  bool empty() const { return size_ == 0; }
  Bytes view() const { return {data(), size_}; }
  void clear() { size_ = 0; }

  /// Room for `count` more bytes at the end. Write there, then call `end_at`.
  char* room(std::size_t count) {
    if (capacity_ - size_ < count) grow(size_ + count);
    return data() + size_;
  }
  void end_at(const char* end) { size_ = static_cast<std::size_t>(end - data()); }

  /// Adds `count` bytes of unspecified content, and returns the first.
  char* extend(std::size_t count) {
    char* first = room(count);
    size_ += count;
    return first;
  }
  void resize(std::size_t size) {
    if (size > capacity_) grow(size);
    size_ = size;
  }
  void append(Bytes bytes) {
    if (!bytes.empty()) std::memcpy(extend(bytes.size()), bytes.data(), bytes.size());
  }
  /// As `append`, for bytes that are usually few.
  void append_short(Bytes bytes) { copy_short(extend(bytes.size()), bytes); }
  void push_back(char byte) { *extend(1) = byte; }

  template <std::unsigned_integral T>
  void put(T value, std::endian order = std::endian::little) {
    store(extend(sizeof value), value, order);
  }

  /// Each in little-endian order, with one check for room.
  template <std::unsigned_integral... T>
  void put_all(T... values) {
    char* at = extend((sizeof(T) + ...));
    ((store(at, values), at += sizeof(T)), ...);
  }

  void swap(Buffer& other) noexcept {
    data_.swap(other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

 private:
  void grow(std::size_t needed);

  std::unique_ptr<char[]> data_;  // NOLINT(modernize-avoid-c-arrays): its size is known only at run time
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace redorep

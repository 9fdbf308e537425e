#include "common/oracle/vector.hpp"

#include "common/base/text.hpp"
#include "common/oracle/image_reader.hpp"

namespace redorep::oracle {
namespace {

constexpr std::string_view type_name = "VECTOR";
constexpr u8 magic = 0xdb;
constexpr u8 last_version = 2;
constexpr u16 has_norm = 0x0002 | 0x0010;
constexpr u16 is_sparse = 0x0020;

enum class Format : u8 { float32 = 2, float64 = 3, int8 = 4, binary = 5 };

void append_element(Buffer& out, Format format, ImageView& in) {
  switch (format) {
    case Format::float32: return append_json_float(out, decode_binary_float(in.take(sizeof(float))));
    case Format::float64: return append_json_float(out, decode_binary_double(in.take(sizeof(double))));
    case Format::int8: return append_decimal(out, i64{static_cast<std::int8_t>(in.take<u8>())});
    case Format::binary: return append_decimal(out, i64{in.take<u8>()});
  }
}

void append_list(Buffer& out, u32 count, const auto& append_one) {
  out.push_back('[');
  for (u32 i = 0; i < count; ++i) {
    if (i != 0) out.push_back(',');
    append_one();
  }
  out.push_back(']');
}

void append_image(Buffer& out, ImageView in) {
  if (in.take<u8>() != magic) fail_value(type_name, "it is no vector image");
  if (const u8 version = in.take<u8>(); version > last_version)
    throw BadValue(fmt::format("a VECTOR image of version {} is not supported", version));
  const u16 flags = in.take<u16>();
  const Format format{in.take<u8>()};
  if (format < Format::float32 || format > Format::binary)
    throw BadValue(fmt::format("a VECTOR of format {} is not supported", static_cast<int>(format)));
  const u32 dimensions = in.take<u32>();
  if ((flags & has_norm) != 0) in.take(sizeof(double));

  const auto element = [&] { append_element(out, format, in); };
  if (format == Format::binary) {
    if (dimensions % 8 != 0 || (flags & is_sparse) != 0)
      fail_value(type_name, "its binary dimensions are not packed in whole bytes");
    append_list(out, dimensions / 8, element);
  } else if ((flags & is_sparse) != 0) {
    const u16 count = in.take<u16>();
    out.append(fmt::format("[{},", dimensions));
    append_list(out, count, [&] {
      const u32 index = in.take<u32>();
      if (index >= dimensions) fail_value(type_name, "an index is out of range");
      append_decimal(out, u64{index});
    });
    out.push_back(',');
    append_list(out, count, element);
    out.push_back(']');
  } else {
    append_list(out, dimensions, element);
  }
  if (!in.empty()) fail_value(type_name, "it goes on after its last element");
}

}  // namespace

void append_vector(Buffer& out, Bytes image) {
  read_image(type_name, image, [&](ImageView in) { append_image(out, in); });
}

}  // namespace redorep::oracle

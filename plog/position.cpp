#include "plog/position.hpp"

#include <tuple>

namespace redorep::plog {

std::strong_ordering Position::operator<=>(const Position& other) const {
  if (incarnation.id != other.incarnation.id) return incarnation.id <=> other.incarnation.id;
  if (thread != other.thread) {
    return std::tie(scn, sub_scn, thread) <=> std::tie(other.scn, other.sub_scn, other.thread);
  }
  // Records are sorted only within a log write, so one thread's SCNs need not rise across writes.
  return std::tie(rba.sequence, write_block, scn, sub_scn, rba) <=>
         std::tie(other.rba.sequence, other.write_block, other.scn, other.sub_scn, other.rba);
}

void put_position(Buffer& out, const Position& position) {
  out.put_all(position.incarnation.id, number(position.incarnation.first_scn), position.thread,
              number(position.rba.sequence), position.write_block, position.rba.block, position.rba.offset,
              number(position.scn), position.sub_scn);
}

Position take_position(StoredView& in) {
  Position position;
  position.incarnation.id = in.take<u32>();
  position.incarnation.first_scn = oracle::Scn{in.take<u64>()};
  position.thread = in.take<u16>();
  position.rba.sequence = oracle::Sequence{in.take<u32>()};
  position.write_block = in.take<u32>();
  position.rba.block = in.take<u32>();
  position.rba.offset = in.take<u16>();
  position.scn = oracle::Scn{in.take<u64>()};
  position.sub_scn = in.take<u16>();
  return position;
}

std::string to_string(const Position& position) {
  return fmt::format("SCN {} (thread {} sequence {} block {})", number(position.scn), position.thread,
                     number(position.rba.sequence), position.rba.block);
}

}  // namespace redorep::plog

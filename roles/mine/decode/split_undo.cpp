#include "roles/mine/decode/split_undo.hpp"

#include <vector>

namespace redorep::mine {

void keep_undo_part(const UndoRecord& part, Buffer& parts) {
  if (part.header.is_tail()) {
    parts.clear();
  } else if (parts.empty()) {
    fail(Status::bad_redo, "the middle of an undo record comes without its tail");
  }
  parts.put(static_cast<u8>(part.header.ends_in_split_field()));
  part.body.save(parts);
}

Fields join_undo(const UndoRecord& head, Bytes parts, Buffer& storage) {
  if (parts.empty()) fail(Status::bad_redo, "the head of an undo record comes without its tail");
  const std::endian order = head.body.order();
  std::vector<std::pair<bool, Fields>> logged;
  for (StoredView in(parts); !in.empty();) {
    const bool ends_split = in.take<u8>() != 0;
    logged.emplace_back(ends_split, Fields::restore(in, order));
  }
  logged.emplace_back(head.header.ends_in_split_field(), head.body);

  std::vector<std::size_t> sizes;
  storage.clear();
  for (bool continues = false; !logged.empty(); logged.pop_back()) {
    auto& [ends_split, fields] = logged.back();
    while (!fields.empty()) {
      if (!std::exchange(continues, false)) {
        storage.resize(padded(storage.size()));
        sizes.push_back(0);
      }
      sizes.back() += fields.next_size();
      storage.append(fields.take().bytes());
    }
    continues = ends_split && !sizes.empty();
  }
  storage.resize(padded(storage.size()));
  if (sizes.size() > most_fields)
    fail(Status::bad_redo, "the parts of an undo record make {} fields", sizes.size());
  const std::size_t data_size = storage.size();
  for (const std::size_t size : sizes) {
    if (size > 0xffff) fail(Status::bad_redo, "the parts of an undo record make a field of {} bytes", size);
    storage.put(static_cast<u16>(size), order);
  }
  return {View(storage.view().substr(data_size), order), storage.view().substr(0, data_size)};
}

}  // namespace redorep::mine

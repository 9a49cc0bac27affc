#include "store/footer.hpp"

namespace quern {
namespace {

constexpr std::string_view magic = "PAR1";
constexpr int max_depth = 32;

// Thrift's wire types, and the fields of Parquet's FileMetaData.
enum Type { stop, yes, no, byte, i16, i32, i64, real, binary, list, set, map, structure, uuid };
enum Id { schema_id = 2, rows_id = 3, row_groups_id = 4, metadata_id = 5 };

class Reader {
 public:
  struct Header {
    int id = 0;
    int type = stop;
  };

  std::string_view rest;
  bool ok = true;

  std::string_view take(std::uint64_t size) {
    ok = ok && size <= rest.size();
    const auto taken = rest.substr(0, ok ? size : 0);
    rest.remove_prefix(taken.size());
    return taken;
  }

  int next_byte() { return take(1).empty() ? 0 : static_cast<unsigned char>(*(rest.data() - 1)); }

  std::uint64_t varint() {
    std::uint64_t value = 0;
    for (int shift = 0, next = 128; (next & 128) != 0 && shift < 64; shift += 7) {
      next = next_byte();
      value |= static_cast<std::uint64_t>(next & 127) << shift;
    }
    return value;
  }

  // Moves to a struct's next field. Returns false at its end.
  bool next_field(Header& header) {
    const int packed = next_byte();
    header.type = packed & 15;
    if (header.type == stop) return false;
    const std::uint64_t id = (packed >> 4) != 0 ? header.id + (packed >> 4) : varint() >> 1;
    ok = ok && id >= 1 && id <= INT16_MAX;
    header.id = static_cast<std::int16_t>(id);
    return ok;
  }

  std::uint64_t list_size(int& type) {
    const int packed = next_byte();
    type = packed & 15;
    return (packed >> 4) == 15 ? varint() : packed >> 4;
  }

  void skip(int type, int depth = 0) {
    ok = ok && depth < max_depth && type <= uuid && type != map;  // Parquet uses no maps.
    if (type == byte || type == real || type == uuid) take(type == byte ? 1 : type == real ? 8 : 16);
    if (type == i16 || type == i32 || type == i64) varint();
    if (type == binary) take(varint());
    for (Header field; ok && type == structure && next_field(field);) skip(field.type, depth + 1);
    if (type != list && type != set) return;
    int item = stop;
    for (auto left = list_size(item); ok && left > 0; --left) skip(item <= no ? byte : item, depth + 1);
  }
};

void put_varint(std::string& out, std::uint64_t value) {
  for (; value >= 128; value >>= 7) out += static_cast<char>(value | 128);
  out += static_cast<char>(value);
}

std::map<std::string, std::string> decode_metadata(Reader in) {
  std::map<std::string, std::string> metadata;
  int item = stop;
  for (auto left = in.list_size(item); in.ok && left > 0; --left) {
    std::string_view key;
    for (Reader::Header field; in.next_field(field) && field.type == binary;) {
      const auto text = in.take(in.varint());
      if (field.id == 1) key = text;
      metadata[std::string(key)] = field.id == 2 ? text : "";
    }
  }
  return metadata;
}

std::string encode_metadata(const std::map<std::string, std::string>& metadata) {
  std::string out(1, static_cast<char>((std::min<std::size_t>(metadata.size(), 15) << 4) | structure));
  if (metadata.size() >= 15) put_varint(out, metadata.size());
  for (const auto& [key, value] : metadata) {
    for (const std::string* text : {&key, &value}) {
      out += static_cast<char>((1 << 4) | binary);
      put_varint(out, text->size());
      out += *text;
    }
    out += static_cast<char>(stop);
  }
  return out;
}

}  // namespace

std::optional<Footer> Footer::read(const File& file) {
  const auto size = file.stamp().size;
  const std::string tail = size >= 12 ? file.read(size - 8, 8) : "";
  if (!tail.ends_with(magic)) return std::nullopt;
  std::int64_t length = 0;
  for (int i = 3; i >= 0; --i) length = (length << 8) | static_cast<unsigned char>(tail[i]);
  if (length > size - 12) return std::nullopt;

  Footer footer;
  footer.start_ = size - 8 - length;
  const std::string bytes = file.read(footer.start_, length);
  Reader in{bytes};
  for (Reader::Header field; in.next_field(field);) {
    Reader value = in;
    in.skip(field.type);
    value.rest.remove_suffix(in.rest.size());
    footer.members_[field.id] = {field.type, std::string(value.rest)};
    if (field.id == metadata_id) footer.metadata = decode_metadata(value);
    if (field.id == rows_id) footer.rows = static_cast<std::int64_t>(value.varint() >> 1);
    if (int item = stop; field.id == row_groups_id)
      footer.row_groups = static_cast<std::int64_t>(value.list_size(item));
  }
  if (!in.ok || !footer.members_.contains(schema_id)) return std::nullopt;
  return footer;
}

Hash Footer::content_hash(const File& file) const { return file.hash(start_).then(members_.at(schema_id).bytes); }

void Footer::write(const File& file) const {
  auto members = members_;
  members[metadata_id] = {list, encode_metadata(metadata)};
  std::string out;
  int last = 0;
  for (const auto& [id, member] : members) {
    const int step = id - std::exchange(last, id);
    out += static_cast<char>((step < 16 ? step << 4 : 0) | member.type);
    if (step >= 16) put_varint(out, static_cast<std::uint64_t>(id) << 1);
    out += member.bytes;
  }
  out += static_cast<char>(stop);
  const auto length = out.size();
  for (int shift = 0; shift < 32; shift += 8) out += static_cast<char>(length >> shift);
  out += magic;
  file.write(start_, out);
  if (const auto end = start_ + static_cast<std::int64_t>(out.size()); file.stamp().size > end) file.truncate(end);
}

}  // namespace quern

#include "pg/backend/encoding.h"

#include "pg/backend/boundary.h"

extern "C" {
#include <mb/pg_wchar.h>
#include <utils/builtins.h>
}

namespace ufl::pg {
namespace {

constexpr char kBytesFollow = '\1';

// A conversion takes no resource that would need a rollback.
bool SurvivesUtf8(const std::string& name) {
  try {
    return GetDatabaseEncoding() == PG_UTF8 || Utf8ToServer(ServerToUtf8(name)) == name;
  } catch (const ServerError& error) {
    if (ERRCODE_TO_CATEGORY(error.data->sqlerrcode) != ERRCODE_DATA_EXCEPTION) throw;
    return false;
  }
}

}  // namespace

std::string ServerToUtf8(const std::string& text) {
  return Call(
      [&] { return pg_server_to_any(text.c_str(), static_cast<int>(text.size()), PG_UTF8); });
}

std::string Utf8ToServer(const std::string& text) {
  return Call(
      [&] { return pg_any_to_server(text.c_str(), static_cast<int>(text.size()), PG_UTF8); });
}

std::string NameToUtf8(const std::string& name) {
  if (!name.starts_with(kBytesFollow) && SurvivesUtf8(name)) return ServerToUtf8(name);
  std::string text(1 + 2 * name.size(), kBytesFollow);
  hex_encode(name.data(), name.size(), &text[1]);
  return text;
}

std::string NameFromUtf8(const std::string& text) {
  if (!text.starts_with(kBytesFollow)) return Utf8ToServer(text);
  std::string name(text.size() / 2, '\0');
  name.resize(Call([&] { return hex_decode(&text[1], text.size() - 1, name.data()); }));
  Call([&] { pg_verifymbstr(name.data(), static_cast<int>(name.size()), false); });
  return name;
}

}  // namespace ufl::pg

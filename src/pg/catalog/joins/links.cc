#include "pg/catalog/joins/links.h"

#include <xxhash.h>

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "pg/backend/boundary.h"
#include "pg/catalog/access.h"
#include "pg/catalog/joins/key_coder.h"
#include "pg/catalog/marker.h"
#include "pg/catalog/options.h"
#include "pg/query/statement.h"

extern "C" {
#include <catalog/pg_authid_d.h>
#include <utils/guc.h>
#include <utils/inval.h>
#include <utils/syscache.h>
}

namespace ufl::pg {
namespace {

// The planner knows nothing of views over catalogs, and would loop over them again and again.
void ForEachRow(const char* sql, FunctionRef<void(const Datum*)> visit) {
  RunAs(BOOTSTRAP_SUPERUSERID, [&] {
    const Statement statement = ParseStatement(sql);
    Call([] {
      for (const char* name : {"jit", "enable_nestloop"}) {
        set_config_option(name, "off", PGC_USERSET, PGC_S_SESSION, GUC_ACTION_SAVE, true, 0, false);
      }
    });
    Execute(Plan(statement.query, statement.text, 0), statement.text, nullptr,
            [&](TupleTableSlot* row) {
              Call([&] { slot_getallattrs(row); });
              visit(row->tts_values);
            });
  });
}

TableKey KeyOf(Datum table, Datum columns) {
  TableKey key{DatumGetObjectId(table)};
  const ArrayElements numbers = ElementsOf(columns, INDEX_MAX_KEYS).value_or(ArrayElements());
  for (int i = 0; i < numbers.count; ++i) key.columns.push_back(DatumGetInt16(numbers.values[i]));
  return key;
}

void AddLinks(const char* sql, bool is_guess, std::vector<Link>& links) {
  ForEachRow(sql, [&](const Datum* row) {
    links.push_back({KeyOf(row[0], row[1]), KeyOf(row[2], row[3]), is_guess});
  });
}

std::string Hex(std::string_view bytes) {
  std::string digits(2 * bytes.size(), '0');
  hex_encode(bytes.data(), bytes.size(), digits.data());
  return digits;
}

std::string HexName(Oid table, AttrNumber column) {
  return Hex(Call([&] { return get_attname(table, column, false); }));
}

// A column is written as its number and its name. A restore can change the one and a rename the
// other, so the number counts only where the name is gone.
AttrNumber FindColumn(Oid table, const std::string& text) {
  const std::string name = text.substr(text.find('-') + 1);
  for (AttrNumber column = 1;
       const char* present = Call([&] { return get_attname(table, column, true); }); ++column) {
    if (Hex(present) == name) return column;
  }
  AttrNumber number = InvalidAttrNumber;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

struct Side {
  TableKey key;
  Oid owner;
};

void AddSides(Oid table, Oid owner, const std::string& options,
              std::map<std::string, std::vector<Side>>& sides) {
  for (const std::string& word : JoinWords(options)) {
    const std::vector<std::string> parts = Split(word, '.');
    if (parts.empty()) continue;
    const std::string& token = parts.front();
    Side& side = sides[token.substr(0, token.find('-'))].emplace_back(Side{{table}, owner});
    for (const std::string& column : std::span(parts).subspan(1)) {
      side.key.columns.push_back(FindColumn(table, column));
    }
  }
}

void AddDeclaredLinks(std::vector<Link>& links) {
  std::map<std::string, std::vector<Side>> sides;
  ForEachRow("SELECT relation, owner, marker FROM ufl_qa.joinable_tables ORDER BY 1",
             [&](const Datum* row) {
               AddSides(DatumGetObjectId(row[0]), DatumGetObjectId(row[1]),
                        ReadMarkerObject(DatumGetObjectId(row[2])).value_or(""), sides);
             });
  for (const auto& [token, same] : sides) {
    for (const Side& side : std::span(same).subspan(1)) {
      // Anyone can copy a token into a marker, but that ties no table to another owner's.
      if (same.size() == 2 || side.owner == same[0].owner) links.push_back({side.key, same[0].key});
    }
  }
}

std::vector<Link> SearchCatalogs() {
  std::vector<Link> links;
  AddLinks("SELECT * FROM ufl_qa.foreign_key_joins ORDER BY 1, 2, 3, 4", false, links);
  AddDeclaredLinks(links);
  // A few for each key, since a name that hundreds of tables share would pair each with each.
  AddLinks(
      "SELECT * FROM (SELECT *, row_number() OVER (PARTITION BY from_table, from_columns"
      " ORDER BY score DESC, to_table, to_columns) FROM ufl_qa.guessed_joins) ranked"
      " WHERE row_number <= 4 ORDER BY score DESC, 1, 2, 3, 4",
      true, links);
  return links;
}

// A search reads the columns of every learned table. One for each table that a process analyzes
// would take quadratic time, so the latest serves until a definition changes.
struct {
  std::vector<Link> links;
  std::optional<uint64_t> found_at;
  uint64_t changes = 0;
  bool is_watched = false;
} known;

// ANALYZE itself writes to pg_class, but a table's row type follows its name, schema and owner.
// May longjmp.
void WatchDefinitions() {
  for (const int cache : {ATTNUM, CONSTROID, INDEXRELID, PARTRELID, STATEXTOID, TYPEOID}) {
    CacheRegisterSyscacheCallback(
        cache, [](Datum, int, uint32) { ++known.changes; }, 0);
  }
}

}  // namespace

bool Link::Normalize() {
  if (from.columns.size() != to.columns.size() || to.columns.empty()) return false;
  std::vector<std::pair<AttrNumber, AttrNumber>> pairs;
  for (size_t i = 0; i < to.columns.size(); ++i) pairs.emplace_back(to.columns[i], from.columns[i]);
  std::ranges::sort(pairs);
  for (size_t i = 0; i < pairs.size(); ++i) {
    std::tie(to.columns[i], from.columns[i]) = pairs[i];
    const std::optional<KeyCoder> ours = KeyCoder::For(from.table, from.columns[i]);
    const std::optional<KeyCoder> theirs = KeyCoder::For(to.table, to.columns[i]);
    if (!ours || !theirs || !ours->Matches(*theirs)) return false;
  }
  return true;
}

uint64_t DefinitionChanges() {
  Call([] {
    if (!std::exchange(known.is_watched, true)) WatchDefinitions();
    AcceptInvalidationMessages();
  });
  return known.changes;
}

std::vector<Link> FindLinks() {
  // A change that is heard of from here on may have come too late for the snapshot.
  const uint64_t changes = DefinitionChanges();
  if (known.found_at != changes) {
    UnderLatestSnapshot([] { known.links = SearchCatalogs(); });
    known.found_at = changes;
  }
  return known.links;
}

std::pair<std::string, std::string> WordsOf(const Link& link) {
  const auto columns_of = [](const TableKey& key) {
    std::string text;
    for (const AttrNumber column : key.columns) {
      text += "." + std::to_string(column) + "-" + HexName(key.table, column);
    }
    return text;
  };
  const std::string from = columns_of(link.from);
  const std::string to = columns_of(link.to);
  const std::string both =
      std::to_string(link.from.table) + from + " " + std::to_string(link.to.table) + to;
  const std::string token = std::to_string(XXH3_64bits(both.data(), both.size()));
  return {token + "-1" + from, token + "-2" + to};
}

}  // namespace ufl::pg

#include "pg/sql/predict/json_row.h"

#include <algorithm>

#include "pg/backend/boundary.h"
#include "pg/backend/lists.h"
#include "pg/backend/versions.h"

namespace ufl::pg {
namespace {

void RequireObject(bool is_object) {
  if (is_object) return;
  throw Error(ErrorKind::kInvalidParameter, "the row must be a JSON object", "",
              R"(Write it as '{"column": value, ...}'.)");
}

// The functions down to Parse() may longjmp.

JsonbValue ScalarOf(char* token, JsonTokenType type) {
  JsonbValue value{.type = jbvNull};
  if (type == JSON_TOKEN_STRING) {
    value.type = jbvString;
    value.val.string = {static_cast<int>(strlen(token)), token};
  } else if (type == JSON_TOKEN_NUMBER) {
    value.type = jbvNumeric;
    value.val.numeric = DatumGetNumeric(DirectFunctionCall3(
        numeric_in, CStringGetDatum(token), ObjectIdGetDatum(InvalidOid), Int32GetDatum(-1)));
  } else if (type != JSON_TOKEN_NULL) {
    value.type = jbvBool;
    value.val.boolean = type == JSON_TOKEN_TRUE;
  }
  return value;
}

struct Parsed {
  JsonLexContext* lexer = nullptr;
  bool is_object = false;
  List* members = NIL;
};

Parsed Parse(Datum json) {
  Parsed parsed{LexJson(DatumGetTextPP(json))};
  JsonSemAction action{.semstate = &parsed};
  action.object_start = [](void* state) {
    auto* own = static_cast<Parsed*>(state);
    own->is_object |= own->lexer->lex_level == 0;
    return JsonGoesOn();
  };
  action.object_field_start = [](void* state, char* name, bool /*is_null*/) {
    auto* own = static_cast<Parsed*>(state);
    if (own->lexer->lex_level == 1)
      own->members = lappend(own->members, New(JsonMember{name, {.type = jbvBinary}}));
    return JsonGoesOn();
  };
  action.scalar = [](void* state, char* token, JsonTokenType type) {
    auto* own = static_cast<Parsed*>(state);
    if (own->is_object && own->lexer->lex_level == 1)
      static_cast<JsonMember*>(llast(own->members))->value = ScalarOf(token, type);
    return JsonGoesOn();
  };
  pg_parse_json_or_ereport(parsed.lexer, &action);
  return parsed;
}

}  // namespace

std::vector<JsonMember> MembersOfJsonb(Datum jsonb) {
  Jsonb* object = Call([&] { return DatumGetJsonbP(jsonb); });
  RequireObject(JB_ROOT_IS_OBJECT(object));
  std::vector<JsonMember> members(JB_ROOT_COUNT(object));
  Call([&] {
    JsonbIterator* iterator = JsonbIteratorInit(&object->root);
    JsonbValue key{};
    JsonbIteratorNext(&iterator, &key, true);
    for (JsonMember& member : members) {
      JsonbIteratorNext(&iterator, &key, true);
      member.key = {key.val.string.val, static_cast<size_t>(key.val.string.len)};
      JsonbIteratorNext(&iterator, &member.value, true);
    }
  });
  return members;
}

std::vector<JsonMember> MembersOfText(Datum json) {
  const Parsed parsed = Call([&] { return Parse(json); });
  RequireObject(parsed.is_object);
  std::vector<JsonMember> members(list_length(parsed.members));
  std::ranges::transform(Each<JsonMember>(parsed.members), members.begin(),
                         [](const JsonMember* member) { return *member; });
  return members;
}

}  // namespace ufl::pg

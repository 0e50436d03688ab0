#include "pg/query/shards/shipment.h"

#include <xxhash.h>

#include <bit>
#include <vector>

#include "pg/backend/lists.h"
#include "pg/backend/values.h"
#include "pg/query/scan/levels.h"
#include "pg/query/scan/row_evaluator.h"

extern "C" {
#include <executor/executor.h>
#include <funcapi.h>
#include <mb/pg_wchar.h>
#include <optimizer/optimizer.h>
#include <utils/guc.h>
}

namespace ufl::pg {
namespace {

static_assert(std::endian::native == std::endian::little && sizeof(Datum) == 8);

// Of base64.
constexpr size_t kBytesInLine = 57;
constexpr size_t kTextInLine = 77;
constexpr size_t kLinesInPiece = 1024;

// 0 for a type that travels as text.
size_t WidthOf(Oid type) {
  switch (type) {
    case INT2OID:
      return 2;
    case INT4OID:
    case FLOAT4OID:
      return 4;
    case INT8OID:
    case FLOAT8OID:
      return 8;
    default:
      return 0;
  }
}

struct PackedColumn {
  int position;             // In the feed, unless it is computed.
  RowEvaluator* evaluator;  // Else null.
  DatumColumn values;
  size_t width;
  FmgrInfo output;
};

// May longjmp.
PackedColumn Prepare(Expr* expression, TupleDesc row) {
  PackedColumn column{.width = WidthOf(getBaseType(exprType(As<Node>(expression))))};
  Oid output = InvalidOid;
  bool is_varlena = false;
  getTypeOutputInfo(exprType(As<Node>(expression)), &output, &is_varlena);
  fmgr_info(output, &column.output);
  if (IsA(expression, Var)) {
    column.position = As<Var>(expression)->varattno - 1;
  } else {
    column.evaluator = New(RowEvaluator::ForValue(expression_planner(expression), row));
    column.values = DatumColumn::Allocate();
    column.values.has_nulls = true;
  }
  return column;
}

class Packer {
 public:
  Packer(const List* outputs, const List* columns, size_t most_bytes) : most_bytes_(most_bytes) {
    TupleDesc row = Call([&] { return ExecTypeFromTL(const_cast<List*>(outputs)); });
    for (Expr* column : Each<Expr>(columns))
      columns_.push_back(Call([&] { return Prepare(column, row); }));
  }

  // Expressions are evaluated under the user's settings, and only their values written under ours.
  void Add(const DatumBatch& batch) {
    const ScratchContext scratch;
    for (PackedColumn& column : columns_) Load(column, batch);
    const int nesting = Call([] { return UsePortableFormats(); });
    for (size_t row = 0; row < batch.size; ++row) AddRow(row);
    Call([&] { AtEOXact_GUC(true, nesting); });
  }

  [[nodiscard]] Shipment Finish() const {
    Shipment shipment{std::to_string(rows_), rows_, TextBytes()};
    for (const uint64_t half : {digest_.high64, digest_.low64})
      shipment.digest += " " + std::to_string(half);
    if (shipment.bytes > most_bytes_) return shipment;
    Array<char> text;
    ToBase64({bytes_.data(), bytes_.size()}, [&](std::string_view piece) { text.Append(piece); });
    shipment.text = TextDatum({text.data(), text.size()});
    return shipment;
  }

 private:
  static void Load(PackedColumn& column, const DatumBatch& batch) {
    if (column.evaluator == nullptr) {
      column.values = batch.columns[column.position];
      return;
    }
    Call([&] {
      for (size_t row = 0; row < batch.size; ++row) {
        column.values.values[row] =
            column.evaluator->Evaluate(batch.columns, row, &column.values.nulls[row]);
        CheckBatchMemory();
      }
    });
  }

  void AddRow(size_t row) {
    row_.assign(columns_.size() / 8 + 1, '\0');
    for (size_t c = 0; c < columns_.size(); ++c) {
      PackedColumn& column = columns_[c];
      const Datum& value = column.values.values[row];
      if (column.values.IsNull(row)) {
        row_[c / 8] = static_cast<char>(row_[c / 8] | 1 << c % 8);
      } else if (column.width > 0) {
        row_.append(reinterpret_cast<const char*>(&value), column.width);
      } else {
        row_.append(Call([&] { return OutputFunctionCall(&column.output, value); })).push_back(0);
        CheckBatchMemory();
      }
    }
    const XXH128_hash_t hash = XXH3_128bits(row_.data(), row_.size());
    digest_.low64 += hash.low64;
    digest_.high64 += hash.high64;
    ++rows_;
    size_ += row_.size();
    if (TextBytes() <= most_bytes_) bytes_.Append(row_);
  }

  [[nodiscard]] size_t TextBytes() const { return size_ * kTextInLine / kBytesInLine; }

  size_t most_bytes_;
  std::vector<PackedColumn> columns_;
  std::string row_;
  Array<char> bytes_;
  size_t size_ = 0;
  int64_t rows_ = 0;
  XXH128_hash_t digest_{};
};

void Recode(PGFunction code, std::string_view from, size_t step,
            FunctionRef<void(std::string_view)> take) {
  for (size_t at = 0; at < from.size(); at += step) {
    Poll();
    const ScratchContext scratch;
    const Datum piece = TextDatum(from.substr(at, step));
    take(BytesOf(
        Call([&] { return DirectFunctionCall2(code, piece, CStringGetTextDatum("base64")); })));
  }
}

// The two functions below may longjmp.

const char* Take(std::string_view& bytes, size_t count) {
  if (count > bytes.size()) {
    ereport(ERROR, (errcode(ERRCODE_INVALID_BINARY_REPRESENTATION),
                    errmsg("the rows that were shipped are damaged")));
  }
  const char* taken = bytes.data();
  bytes.remove_prefix(count);
  return taken;
}

void ReadRow(std::string_view& bytes, AttInMetadata* readers, TupleTableSlot* slot) {
  ExecClearTuple(slot);
  const int count = slot->tts_tupleDescriptor->natts;
  const char* nulls = Take(bytes, count / 8 + 1);
  for (int c = 0; c < count; ++c) {
    slot->tts_isnull[c] = (nulls[c / 8] >> c % 8 & 1) != 0;
    const size_t width = WidthOf(TupleDescAttr(slot->tts_tupleDescriptor, c)->atttypid);
    if (width > 0) {
      slot->tts_values[c] = 0;
      if (!slot->tts_isnull[c]) memcpy(&slot->tts_values[c], Take(bytes, width), width);
      continue;
    }
    const char* text = nullptr;
    if (!slot->tts_isnull[c]) {
      const size_t length = std::min(bytes.find('\0'), bytes.size());
      text = Take(bytes, length + 1);
      pg_verifymbstr(text, static_cast<int>(length), false);
    }
    slot->tts_values[c] = InputFunctionCall(&readers->attinfuncs[c], const_cast<char*>(text),
                                            readers->attioparams[c], readers->atttypmods[c]);
  }
  ExecStoreVirtualTuple(slot);
}

}  // namespace

Shipment Pack(RowFeed& feed, const List* outputs, const List* columns, size_t most_bytes) {
  Packer packer(outputs, columns, most_bytes);
  feed.Scan([&](const DatumBatch& batch) { packer.Add(batch); });
  return packer.Finish();
}

void Unpack(std::string_view bytes, TupleTableSlot* slot, FunctionRef<void()> consume) {
  AttInMetadata* readers =
      Call([&] { return TupleDescGetAttInMetadata(slot->tts_tupleDescriptor); });
  while (!bytes.empty()) {
    Poll();
    const ScratchContext scratch;
    Call([&] {
      for (size_t row = 0; row < kBatchRows && !bytes.empty(); ++row) {
        ReadRow(bytes, readers, slot);
        consume();
      }
    });
  }
}

void ToBase64(std::string_view bytes, FunctionRef<void(std::string_view)> take) {
  Recode(binary_encode, bytes, kLinesInPiece * kBytesInLine, take);
}

void FromBase64(std::string_view text, Array<char>& bytes) {
  Recode(binary_decode, text, kLinesInPiece * kTextInLine,
         [&](std::string_view piece) { bytes.Append(piece); });
}

}  // namespace ufl::pg

// Queries, by nested loops.
#include <algorithm>

#include "tests/standin/server/statements.hpp"

namespace redorep::standin {
namespace {

using Tuple = Frame::Tuple;

std::vector<std::string> texts_of(const Row& row, std::size_t count) {
  std::vector<std::string> texts;
  texts.reserve(count);
  for (std::size_t i = 0; i < count; ++i) texts.push_back(row[i].text);
  return texts;
}

std::shared_ptr<const Relation> open_source(const Source& source, Context& context) {
  if (source.query) return run_select(*source.query, context);
  auto& kept = context.results[&source];
  if (kept) return kept;
  std::optional<u64> scn;
  if (source.as_of) {
    const Value given = evaluate_alone(*source.as_of, context);
    if (given.is_null()) throw OracleError(8181);
    context.as_of = scn = to_integer(given);
  }
  Relation relation = open_relation(source.table, scn, context.session);
  if (source.sampled_percent) {
    const double share = std::stod(evaluate_alone(*source.sampled_percent, context).text) / 100;
    if (share < 1e-8 || share >= 1)
      throw OracleError(30562, "SAMPLE percentage must be in the range [0.000001,100)");
    // A ROWID names its block in its first 15 digits.
    std::erase_if(relation.rows, [&](const SharedRow& row) {
      const std::size_t hash = std::hash<std::string>()(row->back().text.substr(0, 15));
      return static_cast<double>(hash % 1'000'000) >= share * 1'000'000;
    });
  }
  return kept = std::make_shared<Relation>(std::move(relation));
}

/// One SELECT, without its set operations. Until `finish`, each row has its sort keys after its columns.
class Block {
 public:
  Block(const Select& select, Context& context, Frame* outer) : select_(select), frame_{context, outer} {
    for (const Source& source : select.sources) {
      frame_.inputs.push_back({source.alias, open_source(source, context)});
      if (source.on) resolve(*source.on, frame_);
    }
    if (select.levels) {
      std::vector<Row> levels(std::max<i64>(1, to_integer(evaluate_alone(*select.levels, context))));
      for (std::size_t i = 0; i < levels.size(); ++i) levels[i] = {i + 1};
      frame_.inputs.push_back({"", std::make_shared<Relation>(make_view("LEVEL", std::move(levels)))});
    }
    frame_.current.resize(frame_.inputs.size());
    filters_.resize(frame_.inputs.size() + 1);
    for (const Expression* part : conjuncts_of(select.where)) {
      filters_[resolve(*part, frame_)].push_back(part);
      if (NumberList list; part->name == "OR" && gather(*part, list)) lists_[part] = std::move(list);
    }
    for (const Select::Item& item : select.items) add_item(item);
    for (const Expression& key : select.group_by) resolve(key, frame_);
    if (select.having) resolve(*select.having, frame_);
    for (const Select::Order& order : select.order_by) sort_columns_.push_back(sort_column(order.expression));
  }

  bool is_correlated() const { return frame_.is_correlated; }

  void run() {
    join(0);
    frame_.row_number = 0;
    if (!frame_.aggregates && select_.group_by.empty()) {
      for (const Tuple& tuple : tuples_) emit(tuple);
    } else {
      emit_groups();
    }
    if (select_.distinct) remove_repeats({});
  }

  void combine(const std::string& operation, const Relation& other) {
    const std::size_t width = result_.columns.size();
    if (other.columns.size() != width) throw OracleError(1789);
    std::set<std::vector<std::string>> excluded;
    for (const SharedRow& row : other.rows) {
      if (operation == "MINUS") excluded.insert(texts_of(*row, width));
      if (operation != "MINUS") result_.rows.push_back(row);
    }
    if (operation != "UNION ALL") remove_repeats(std::move(excluded));
  }

  Relation finish() {
    std::vector<SharedRow>& rows = result_.rows;
    if (!sort_columns_.empty()) std::ranges::sort(rows, [&](auto& a, auto& b) { return precedes(*a, *b); });
    const auto count_of = [&](const Expression& count) {
      return std::clamp<i64>(to_integer(evaluate_alone(count, frame_.context)), 0, std::ssize(rows));
    };
    if (select_.offset) rows.erase(rows.begin(), rows.begin() + count_of(*select_.offset));
    if (select_.limit) rows.resize(count_of(*select_.limit));
    for (std::size_t i = 0; i < result_.columns.size(); ++i) {
      const auto typed = std::ranges::find_if(rows, [i](auto& row) { return !(*row)[i].is_null(); });
      if (typed != rows.end()) result_.columns[i].type.code = (**typed)[i].type;
    }
    return std::move(result_);
  }

 private:
  /// `ID = 1 OR ID = 7 OR ...`, which a server would look up rather than try term by term.
  struct NumberList {
    const Expression* column = nullptr;
    std::set<std::string> numbers;
  };

  bool gather(const Expression& condition, NumberList& list) {
    const std::vector<Expression>& operands = condition.arguments;
    if (condition.name == "OR")
      return std::ranges::all_of(operands, [&](const Expression& term) { return gather(term, list); });
    if (condition.name != "=" || !operands[0].place || operands[0].place->depth != 0 ||
        frame_.inputs.size() != 1 || resolve(operands[1], frame_) > 0)
      return false;
    const std::size_t column = operands[0].place->column;
    const std::vector<Column>& columns = frame_.inputs[0].relation->columns;
    if (column >= columns.size() || columns[column].type.code != TypeCode::number ||
        (list.column != nullptr && list.column->place->column != column) || frame_.is_correlated)
      return false;
    list.column = operands.data();
    const Value number =
        convert(evaluate(operands[1], frame_), TypeCode::number, frame_.context.parameters());
    if (!number.is_null()) list.numbers.insert(number.text);
    return true;
  }

  bool passes(const Expression& filter) {
    const auto list = lists_.find(&filter);
    if (list == lists_.end()) return evaluate(filter, frame_).is_true();
    return list->second.numbers.contains(evaluate(*list->second.column, frame_).text);
  }

  void add_item(const Select::Item& item) {
    const Expression& expression = item.expression;
    if (expression.kind != Expression::Kind::name || expression.name != "*") {
      resolve(expression, frame_);
      Column column{item.alias};
      if (const auto& place = expression.place; place && place->depth == 0 && expression.name != "ROWID") {
        column.type = frame_.inputs[place->source].relation->columns[place->column].type;
      }
      result_.columns.push_back(column);
      outputs_.push_back(expression);
      return;
    }
    const std::size_t before = outputs_.size();
    for (std::size_t source = 0; source < frame_.inputs.size(); ++source) {
      const auto& [alias, relation] = frame_.inputs[source];
      if (!expression.qualifier.empty() && expression.qualifier != alias) continue;
      for (std::size_t i = 0; i < relation->columns.size(); ++i) {
        result_.columns.push_back(relation->columns[i]);
        outputs_.push_back({.kind = Expression::Kind::name, .place = {{0, source, i}}});
      }
    }
    if (outputs_.size() == before) throw OracleError(904, '"' + expression.qualifier + '"');
  }

  std::size_t sort_column(const Expression& key) {
    const std::vector<Column>& columns = result_.columns;
    if (key.kind == Expression::Kind::literal && key.value.type == TypeCode::number) {
      const auto position = static_cast<std::size_t>(to_integer(key.value) - 1);
      if (position < columns.size()) return position;
      throw OracleError(1785, "ORDER BY item must be the number of a SELECT-list expression");
    }
    const auto named = std::ranges::find(columns, key.name, &Column::name);
    if (key.kind == Expression::Kind::name && key.qualifier.empty() && named != columns.end()) {
      return named - columns.begin();
    }
    if (!select_.combined.empty()) throw OracleError(904, '"' + key.name + '"');
    resolve(key, frame_);
    outputs_.push_back(key);
    return outputs_.size() - 1;
  }

  void join(std::size_t level) {
    frame_.row_number = tuples_.size() + 1;
    for (const Expression* filter : filters_[level]) {
      if (!passes(*filter)) return;
    }
    if (level == frame_.inputs.size()) return tuples_.push_back(frame_.current);
    const Source& source = select_.sources[std::min(level, select_.sources.size() - 1)];
    bool matched = false;
    for (const SharedRow& row : frame_.inputs[level].relation->rows) {
      frame_.current[level] = row.get();
      if (source.on && !evaluate(*source.on, frame_).is_true()) continue;
      matched = true;
      join(level + 1);
    }
    frame_.current[level] = nullptr;
    if (source.is_outer && !matched) join(level + 1);
  }

  void emit(const Tuple& tuple) {
    frame_.current = tuple;
    ++frame_.row_number;
    if (select_.having && !evaluate(*select_.having, frame_).is_true()) return;
    Row row;
    row.reserve(outputs_.size());
    for (const Expression& output : outputs_) row.push_back(evaluate(output, frame_));
    result_.rows.push_back(std::make_shared<Row>(std::move(row)));
  }

  void emit_groups() {
    std::map<std::vector<std::string>, std::vector<Tuple>> groups;
    if (select_.group_by.empty()) groups[{}];
    for (const Tuple& tuple : tuples_) {
      frame_.current = tuple;
      std::vector<std::string> key;
      key.reserve(select_.group_by.size());
      for (const Expression& part : select_.group_by) key.push_back(evaluate(part, frame_).text);
      groups[key].push_back(tuple);
    }
    for (const auto& [key, members] : groups) {
      frame_.group = &members;
      emit(members.empty() ? Tuple(frame_.inputs.size()) : members.front());
    }
  }

  void remove_repeats(std::set<std::vector<std::string>> seen) {
    std::erase_if(result_.rows,
                  [&](auto& row) { return !seen.insert(texts_of(*row, result_.columns.size())).second; });
  }

  bool precedes(const Row& left, const Row& right) const {
    for (std::size_t i = 0; i < sort_columns_.size(); ++i) {
      const Value& a = left[sort_columns_[i]];
      const Value& b = right[sort_columns_[i]];
      if (a.is_null() != b.is_null()) return a.is_null() == select_.order_by[i].nulls_first;
      const int order = a.is_null() ? 0 : compare(a, b, frame_.context.parameters());
      if (order != 0) return (order < 0) != select_.order_by[i].descending;
    }
    return false;
  }

  const Select& select_;
  Frame frame_;
  std::vector<std::vector<const Expression*>> filters_;  ///< By the number of inputs that they need.
  std::map<const Expression*, NumberList> lists_;
  std::vector<Expression> outputs_;
  std::vector<std::size_t> sort_columns_;
  std::vector<Tuple> tuples_;
  Relation result_;
};

}  // namespace

std::shared_ptr<const Relation> run_select(const Select& select, Context& context, Frame* outer,
                                           bool checks_only) {
  if (const auto kept = context.results.find(&select); kept != context.results.end()) return kept->second;
  Block block(select, context, outer);
  if (!checks_only) block.run();
  for (const auto& [operation, other] : select.combined) {
    block.combine(operation, *run_select(*other, context, outer, checks_only));
  }
  const bool lasts = !checks_only && !block.is_correlated() && (outer == nullptr || select.combined.empty());
  auto result = std::make_shared<const Relation>(block.finish());
  if (lasts) context.results[&select] = result;
  return result;
}

}  // namespace redorep::standin

// qflip._core: the public API as it stands. The package around it converts arguments and spells names.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <atomic>
#include <future>
#include <mutex>

#include "api/experiments.hpp"
#include "host/cli/command_line.hpp"

namespace nb = nanobind;

namespace qflip {
namespace {

template <class T, int axes>
using View = nb::ndarray<nb::numpy, const T, nb::ndim<axes>, nb::device::cpu>;
template <class T>
using Packed = nb::ndarray<nb::numpy, const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;
using Item = std::variant<nb::bytes, Array>;
using Cells = decltype(Column::cells);

// A path, or a quotation that was cut short, need not be UTF-8.
nb::object decoded(const std::string& text) {
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
}

std::string text_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

// The pointer keeps NumPy's array alive.
template <class Numbers>
std::shared_ptr<const double> borrow(const Numbers& numbers) {
  return {std::make_shared<Numbers>(numbers), numbers.data()};
}

// nanobind makes `self` the owner of the view that a method returns.
template <class T>
Packed<T> view_of(const std::vector<T>& numbers) {
  return Packed<T>(numbers.data(), {numbers.size()});
}

// A run on a thread of its own. That thread never touches Python, which polls it, and so goes on handling signals.
class Call {
 public:
  Call(const std::string& command, const std::map<std::string, std::vector<Item>>& settings) {
    for (const auto& [name, items] : settings) {
      Value& value = settings_[name];
      for (const Item& item : items) {
        if (const auto* text = std::get_if<nb::bytes>(&item)) value.items.emplace_back(text_of(*text));
        if (const auto* array = std::get_if<Array>(&item)) value.items.emplace_back(*array);
      }
    }
    const auto notify = [this](Notice kind, const std::string& text) {
      const std::scoped_lock lock(mutex_);
      if (kind == Notice::warning) warnings_.push_back(text);
    };
    const Control control{stop_.get_token(), [this](double share) { share_done_ = share; }, notify};
    result_ = std::async(std::launch::async, [this, command, control] { return run(command, settings_, control); });
  }

  ~Call() { stop(); }

  [[nodiscard]] bool wait(double seconds) const {
    return !result_.valid() || result_.wait_for(std::chrono::duration<double>(seconds)) == std::future_status::ready;
  }

  void stop() { stop_.request_stop(); }
  [[nodiscard]] double share_done() const { return share_done_; }
  Result take_result() { return result_.get(); }

  nb::list take_warnings() {
    nb::list texts;
    const std::scoped_lock lock(mutex_);
    for (const std::string& text : std::exchange(warnings_, {})) texts.append(decoded(text));
    return texts;
  }

 private:
  Settings settings_;  // outlives the thread, which therefore never frees one of Python's arrays
  std::stop_source stop_;
  std::atomic<double> share_done_ = 0;
  std::mutex mutex_;
  std::vector<std::string> warnings_;
  std::future<Result> result_;  // last, since its destructor joins the thread
};

void bind_fields(nb::module_& core) {
  nb::enum_<FieldType>(core, "FieldType")
      .value("flag", FieldType::flag)
      .value("number", FieldType::number)
      .value("numbers", FieldType::numbers)
      .value("choice", FieldType::choice)
      .value("choices", FieldType::choices)
      .value("text", FieldType::text)
      .value("input", FieldType::input)
      .value("inputs", FieldType::inputs);
  nb::class_<Field>(core, "Field")
      .def_ro("name", &Field::name)
      .def_ro("type", &Field::type)
      .def_ro("placeholder", &Field::placeholder)
      .def_ro("help", &Field::help)
      .def_ro("fallback", &Field::fallback)
      .def_ro("choices", &Field::choices)
      .def_ro("alias", &Field::alias);
  nb::class_<CommandInfo>(core, "CommandInfo")
      .def_ro("name", &CommandInfo::name)
      .def_ro("summary", &CommandInfo::summary)
      .def_ro("example", &CommandInfo::example)
      .def_ro("fields", &CommandInfo::fields)
      .def_ro("positional", &CommandInfo::positional);
  core.def("commands", commands);
}

Array dense_array(const View<double, 2>& values, std::vector<std::string> header) {
  return {.rows = static_cast<std::int64_t>(values.shape(0)),
          .columns = static_cast<std::int64_t>(values.shape(1)),
          .values = borrow(values),
          .row_stride = values.stride(0),
          .column_stride = values.stride(1),
          .header = std::move(header)};
}

Array sparse_array(std::int64_t columns, const Packed<double>& values, const Packed<int>& column_of,
                   const Packed<std::int64_t>& first_entry) {
  if (values.size() != column_of.size()) throw InputError("a sparse matrix needs a column for each entry");
  return {.rows = static_cast<std::int64_t>(first_entry.size()) - 1,
          .columns = columns,
          .values = borrow(values),
          .first_entry = std::vector(first_entry.data(), first_entry.data() + first_entry.size()),
          .column_of = std::vector(column_of.data(), column_of.data() + column_of.size())};
}

void bind_data(nb::module_& core) {
  nb::class_<Array>(core, "Array")
      .def_static("dense", dense_array)
      .def_static("sparse", sparse_array)
      .def_rw("name", &Array::name)
      .def_ro("rows", &Array::rows)
      .def_ro("columns", &Array::columns)
      .def_prop_ro("is_sparse", [](const Array& array) { return !array.first_entry.empty(); })
      .def_prop_ro("first_entry", [](const Array& array) { return view_of(array.first_entry); })
      .def_prop_ro("column_of", [](const Array& array) { return view_of(array.column_of); })
      .def_prop_ro("entries",
                   [](const Array& array) { return Packed<double>(array.values.get(), {array.column_of.size()}); })
      .def_prop_ro("matrix", [](const Array& array) {
        return View<double, 2>(array.values.get(),
                               {static_cast<std::size_t>(array.rows), static_cast<std::size_t>(array.columns)}, {},
                               {array.row_stride, array.column_stride});
      });
  nb::class_<Column>(core, "Column")
      .def(nb::init<std::string, Cells>())
      .def_ro("name", &Column::name)
      .def_prop_ro("cells", [](const Column& column) -> std::variant<Packed<std::int64_t>, Packed<double>, nb::list> {
        if (const auto* whole = std::get_if<std::vector<std::int64_t>>(&column.cells)) return view_of(*whole);
        if (const auto* real = std::get_if<std::vector<double>>(&column.cells)) return view_of(*real);
        nb::list texts;
        for (const std::string& text : std::get<std::vector<std::string>>(column.cells)) texts.append(decoded(text));
        return texts;
      });
  nb::class_<DataFrame>(core, "DataFrame").def(nb::init<std::vector<Column>>()).def_ro("columns", &DataFrame::columns);
}

void bind_result(nb::module_& core) {
  using WithoutGil = nb::call_guard<nb::gil_scoped_release>;
  nb::class_<Result>(core, "Result")
      .def(nb::init<>())
      .def_rw("command", &Result::command)
      .def_rw("tables", &Result::tables)
      .def_rw("arrays", &Result::arrays)
      .def_rw("record", &Result::record)
      .def_rw("checks_passed", &Result::checks_passed)
      .def_prop_rw(
          "summary", [](const Result& result) { return decoded(result.summary); },
          [](Result& result, std::string text) { result.summary = std::move(text); })
      .def_prop_rw(
          "checkpoint",
          [](const Result& result) { return nb::bytes(result.checkpoint.data(), result.checkpoint.size()); },
          [](Result& result, const nb::bytes& bytes) { result.checkpoint = text_of(bytes); })
      .def("plots", &Result::plots, WithoutGil())
      .def("save", &Result::save, WithoutGil());
  core.def("load", load, WithoutGil());
  nb::class_<Call>(core, "Call")
      .def(nb::init<const std::string&, const std::map<std::string, std::vector<Item>>&>())
      .def("wait", &Call::wait, WithoutGil())
      .def("stop", &Call::stop)
      .def("take_result", &Call::take_result)
      .def("take_warnings", &Call::take_warnings)
      .def_prop_ro("share_done", &Call::share_done);
}

void translate_error(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    PyErr_SetObject(PyExc_ValueError, decoded(error.what()).ptr());
  } catch (const std::runtime_error& error) {
    PyErr_SetObject(PyExc_RuntimeError, decoded(error.what()).ptr());
  }
}

int run_words(const std::vector<nb::bytes>& words) {
  std::vector<const char*> argv;
  for (const nb::bytes& word : words) argv.push_back(word.c_str());
  argv.push_back(nullptr);
  return run_command_line(static_cast<int>(words.size()), argv.data());
}

}  // namespace
}  // namespace qflip

NB_MODULE(_core, core) {
  nb::set_leak_warnings(false);  // a daemon thread or a notebook may hold a result until the very end
  nb::register_exception_translator(qflip::translate_error);
  core.attr("version") = QFLIP_VERSION;
  qflip::bind_fields(core);
  qflip::bind_data(core);
  qflip::bind_result(core);
  core.def("run_command_line", qflip::run_words);
}

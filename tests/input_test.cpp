#include <fmt/ranges.h>

#include <random>

#include "host/input/file.hpp"
#include "host/input/matrix.hpp"
#include "host/input/text.hpp"
#include "tests/support/fixtures.hpp"

namespace qflip::testing {
namespace {

using ::testing::ElementsAre;

TEST(List, RangesIncludeTheLastValueExactly) {
  EXPECT_THAT(parse_list("--x", "0.05:0.2:0.05", {0, 1}), ElementsAre(0.05, 0.1, 0.15, 0.2));
  EXPECT_THAT(parse_list("--x", "7, 1e2:250:100", Range::counts(0, 1e3)), ElementsAre(7, 100, 200));
}

TEST(List, BadOnesNameTheOption) {
  for (const char* text :
       {"", "1,,2", "nan", "inf", "1.5", "5:1:1", "1:5", "1:5:0", "1:5:nan", "1:1e9:1", "2e9", "-1", "3x"}) {
    EXPECT_THAT([&] { parse_list("--x", text, Range::counts(0, 1e9)); }, is_refused_with("--x")) << text;
  }
}

TEST(Csv, ReadsTheSameHoweverItWasSaved) {
  for (const char* text :
       {"0.5,2\n-3,4e1\n", "a,b\r\n0.5,2\r\n-3,40", "a,b\r0.5,2\r-3,40\r", "\uFEFF0.5,2\n-3,40\n",
        "A;B\n0,5;2\n-3;40\n", "sep=;\na;b\n0,5;2\n-3;40\n", "a\tb\n0.5\t2\n-3\t40\n",
        "# made by NumPy\n 0.5   2\n-3 40\n", "Results, 2nd try,,\n\na,b,,\n0.5,2,,\n,,,\n-3,40,,\n\n",
        "\"a, x\",\"b\ny\"\n\"0,5\",\"2\"\n\"-3\",\"40\"\n", ",0,1\n0,0.5,2\n1,-3,40\n", "0,1\n0.5,2\n-3,40\n",
        "\"\",\"V1\",\"V2\"\n\"1\",0.5,2\n\"2\",-3,40\n", "\"V1\" \"V2\"\n\"1\" 0.5 2\n\"2\" -3 40\n",
        "Unnamed: 0,a,b\nx,0.5,2\ny,-3,40\n", "My title\n+0.5,2\n−3,40\n"}) {
    const Matrix matrix = parse_csv(text, "f.csv", {.rows = {2}});
    EXPECT_THAT(matrix.values, ElementsAre(0.5, 2, -3, 40)) << text;
    EXPECT_EQ(matrix.columns, 2) << text;
  }
}

TEST(Csv, NumbersAreRoundedCorrectly) {
  std::mt19937_64 random(1);
  for (int digits = 1; digits <= 20; ++digits) {
    std::string text = "-0";
    std::vector<double> expected = {0};
    for (int k = 0; k < 200; ++k) {
      const double value = std::ldexp(static_cast<double>(static_cast<Int64>(random())), k % 90 - 100);
      const std::string field = fmt::format("{:.{}g}", value, digits);
      expected.push_back(std::strtod(field.c_str(), nullptr));
      text += "," + field;
    }
    EXPECT_EQ(parse_csv(text, "f.csv").values, expected) << digits;
  }
}

TEST(Lines, EndInAnyMixtureOfWays) {
  std::vector<std::string_view> found;
  for (Lines lines("a\r\nb\rc\r\rd\n\n\r\ne\r", "f"); lines.next();) found.push_back(lines.text());
  EXPECT_THAT(found, ElementsAre("a", "b", "c", "", "d", "", "", "e"));
}

TEST(Csv, ShortRowsCannotStandForAHugeTable) {
  const std::string text =
      fmt::format("{}\n{}", fmt::join(std::vector(10'000, 1), ","), fmt::join(std::vector(10'000, 1), "\n")) + ",1";
  EXPECT_THAT([&] { parse_csv(text, "f.csv", {.gaps = Gaps::allowed}); }, is_refused_with("found 1 values"));
}

TEST(Csv, ASpreadsheetsErrorIsRefusedInAnyLanguageAndPlace) {
  for (const std::string error : {"#SPILL!", "#CALC!", "#WERT!", "#NV", "#N/A", "#¡VALOR!", "#ЗНАЧ!", "#Н/Д", "#NOM?",
                                  "#GETTING_DATA", "#Num!", "Err:502"}) {
    for (const std::string& text : {error + "\n1\n2\n", "q\n" + error + "\n1\n", "1\n" + error + "\n2\n",
                                    "1\n2\n" + error, "a;b\n1;2\n" + error + ";3\n", "1 2\n" + error + " 3e-1\n"}) {
      for (const Gaps gaps : {Gaps::refused, Gaps::allowed})
        EXPECT_THAT([&] { parse_csv(text, "f", {.gaps = gaps}); }, is_refused_with(error)) << text;
    }
  }
  EXPECT_THAT(parse_csv("#Made by me\n#NOTE: x\n1\n# WHY!\n#3\n####\n#note\n2\n", "f").values, ElementsAre(1, 2));
}

TEST(Csv, GapsComeThroughWhereverTheyStand) {
  const auto read = [](const char* text, Int64 rows) {
    return fmt::to_string(fmt::join(parse_csv(text, "f", {{rows}, Gaps::allowed}).values, " "));
  };
  EXPECT_EQ(read("0.5,\n,-inf\nNA,Inf\n", 3), "0.5 nan nan -inf nan inf");
  EXPECT_EQ(read("a,b\n,\n0.5,2\n,\n", 3), "nan nan 0.5 2 nan nan");
  EXPECT_EQ(read("a,b\n,\n0.5,2\n,\n", 1), "0.5 2");
  EXPECT_EQ(read("0,1\n,\n0.5,2.0\n", 2), "nan nan 0.5 2");
  EXPECT_THAT([&] { read("a,b\n0.5,2\n7", 2); }, is_refused_with("f:3: found 1 values"));
}

TEST(Csv, BadOrAmbiguousFilesNameTheCause) {
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "holds no numbers"},
           {"1,2\n3\n", "f.csv:2: found 1 values"},
           {"1,2,3\n4,,6\n", "f.csv:2: expected a finite number, but found an empty cell"},
           {"q\n1\n\"\"\n3\n", "f.csv:3: expected a finite number"},
           {"2\n#DIV/0!\n3\n", "'#DIV/0!'"},
           {"about 0.5\n1\n2\n", "'about 0.5'"},
           {"q\n(0.5)\n1\n", "'(0.5)'"},
           {"q\n０．５\n1\n", "f.csv:2"},
           {"q\n\"\"\n1\n", "an empty cell"},
           {"a,b,c\n1,2,\n3,4,\n", "f.csv:2: found 2 values, but the header has 3"},
           {"nan\n1\n", "f.csv:1: expected a finite number"},
           {"0.5x\n1\n2\n", "f.csv:1: expected a finite number, but found '0.5x'"},
           {"1\t1,234\n2\t5,678\n", "decimals or thousands"},
           {"1,5;2.5\n", "use one mark"},
           {"0\n0.5\n0.7\n", "a header that numbers the columns"},
           {"0,0.5\n1,0.7\n2,0.1\n", "could be an index"},
           {"0,5\n0,25\n3,75\n", "one with decimal commas"},
           {"0,5\n1,5E-05\n3,75\n", "one with decimal commas"},
           {",1,2\n,3,4\n", "an empty cell"},
           {"0,5\n1,25\n2,5\n3,25\n", "one with decimal commas"},
           {"PK\3\4", ".xlsx"},
           {"\"a\n1\n", "never closed"},
           {std::string("1\0002\0", 4), "not UTF-8"}}) {
    EXPECT_THAT([&] { parse_csv(text, "f.csv"); }, is_refused_with(cause)) << text;
  }
}

std::string npy(const std::string& header, const std::string& data) {
  return std::string("\x93NUMPY\1\0", 8) + static_cast<char>(header.size()) + '\0' + header + data;
}

TEST(Npy, ReadsEitherOrderAndByteOrder) {
  EXPECT_THAT(
      parse_npy(npy("{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3), }", "\1\4\2\5\3\xFF"), "f").values,
      ElementsAre(1, 2, 3, 4, 5, -1));
  EXPECT_THAT(
      parse_npy(npy("{'descr': '>f4', 'fortran_order': False, 'shape': (1,), }", {"\x3F\xC0\0\0", 4}), "f").values,
      ElementsAre(1.5));
}

TEST(Npy, ReadsHalfPrecision) {
  const std::string halves("\x00\x3C\x00\xC1\xFF\x7B\x01\x00\x00\x04\x00\xFC\x00\x7E", 14);
  EXPECT_THAT(parse_npy(npy("{'descr': '<f2', 'shape': (7,)}", halves), "f", {.gaps = Gaps::allowed}).values,
              ElementsAre(1, -2.5, 65504, 0x1p-24, 0x1p-14, -INFINITY, ::testing::IsNan()));
}

// tests/arrays/README.md says how they were made.
TEST(Npz, ReadsSciPysFormatsAndOneArray) {
  const std::vector<double> expected = {0, 2, 0, 0, 0, 0, -1.5, 0, 4, 0, 0, 0};
  for (const std::string name : {"csr", "csc", "coo", "dia", "dense"}) {
    const std::string path = QFLIP_ARRAYS "/" + name + ".npz";
    EXPECT_EQ(read_expected_matrix(path, {}).values, expected) << name;
    const Matrix sparse = read_expected_matrix(path, {.takes_sparse = true});
    std::vector<double> found(12);
    for (Int64 row = 0; row < sparse.rows; ++row)
      sparse.for_each_finite(row, [&](Int64 column, double value) { found[row * 3 + column] = value; });
    EXPECT_EQ(found, expected) << name;
  }
}

TEST(Npz, DamageIsRefusedOrHarmless) {
  const ScratchFolder scratch;
  const std::string whole = read_file(QFLIP_ARRAYS "/csr.npz");
  const std::vector<double> expected = read_expected_matrix(QFLIP_ARRAYS "/csr.npz", {}).values;
  int refusals = 0;
  for (std::size_t place = 4; place < whole.size(); place += 3) {
    scratch.write("f.npz", std::string(whole).replace(place, 1, 1, static_cast<char>(~whole[place])));
    try {
      EXPECT_EQ(read_expected_matrix(scratch / "f.npz", {}).values, expected) << place;
    } catch (const InputError&) {
      ++refusals;
    }
  }
  EXPECT_GT(refusals, 100);
}

TEST(Npy, BadFilesNameTheCause) {
  const auto parse = [](const char* type, const char* shape, const char* data) {
    return [=] { parse_npy(npy(fmt::format("{{'descr': '{}', 'shape': {}}}", type, shape), data), "f"); };
  };
  EXPECT_THAT(parse("<f8", "(9999999999, 99999999)", "abc"), is_refused_with("the file holds 3"));
  EXPECT_THAT(parse("<c16", "(1,)", ""), is_refused_with("expected float16"));
  EXPECT_THAT(parse("|u1", "(1, 1, 1)", "a"), is_refused_with("one or two axes"));
  EXPECT_THAT(parse("<f4", "(1,)", "\xFF\xFF\xFF\xFF"), is_refused_with("finite"));
}

}  // namespace
}  // namespace qflip::testing

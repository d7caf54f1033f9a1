#include "host/model/exact/chain.hpp"
#include "host/model/exact/optimal.hpp"
#include "host/model/mdp/racetrack.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/mdps.hpp"

namespace qflip::testing {
namespace {

TEST(Racetrack, TheBuiltInHasItsKnownValue) {
  const Mdp mdp = built_in("racetrack");
  EXPECT_EQ(mdp.states, 556);
  EXPECT_EQ(mdp.pairs(), 5004);
  EXPECT_NEAR(OptimalValues(mdp).start_value(), 4.985580, 1e-6);
}

// These files belong to other projects. QFLIP_TRACKS names a folder that holds them.
class PublishedTracks : public ::testing::Test {
 protected:
  void SetUp() override {
    const char* named = std::getenv("QFLIP_TRACKS");
    if (named == nullptr || !std::filesystem::exists(named))
      GTEST_SKIP() << "set QFLIP_TRACKS to test on published tracks";
    folder = named;
  }

  std::filesystem::path folder;
};

TEST_F(PublishedTracks, HaveTheirKnownValues) {
  for (const auto& [file, states, steps, slow_states, slow_steps] :
       {std::tuple("sabes40.track", 556, 4.985580, 556, 4.985580),
        {"zmdp/small-b.racetrack", 9274, 13.266056, 7236, 13.422475},
        {"momba/barto-small.track", 9274, 13.266056, 7236, 13.422475},
        {"momba/barto-big.track", 21613, 23.251182, 18992, 23.365471},
        {"zmdp/large-b-3.racetrack", 21613, 30.447783, 18992, 30.516685},
        {"momba/maze.track", 8439, 33.192994, 8095, 33.707109},
        {"mdp-lib/hansen-bigger.track", 50433, 48.971586, 42963, 50.414776},
        {"mdp-lib/ring-5.track", 89230, 22.303096, 56204, 24.353464}}) {
    const Mdp free = load_environment({.name = folder / file});
    const Mdp slow = load_environment({.name = folder / file, .max_speed = 4});
    EXPECT_EQ(std::pair(free.states, slow.states), std::pair(states, slow_states)) << file;
    EXPECT_NEAR(OptimalValues(free).start_value(), steps, 1e-6) << file;
    EXPECT_NEAR(OptimalValues(slow).start_value(), slow_steps, 1e-6) << file;
  }
}

TEST_F(PublishedTracks, WithOtherRulesAreRefused) {
  for (const auto& [file, cause] : {std::pair("zmdp/large-b-w.racetrack", "useErrorIsWind"),
                                    {"zmdp/toy.racetrack", "'*'"},
                                    {"mdp-lib/barto-big-error.track", "'o'"}}) {
    EXPECT_THAT([&] { load_environment({.name = folder / file}); }, is_refused_with(cause));
  }
}

TEST(Track, ReadsTheSameInEveryFormat) {
  const Track expected = parse_track("#.F\nS..\n", "t");
  for (const char* text : {"2,3\n#.F\nS..", "\uFEFF\r\n#.f  \r\ns..\r\n\r\n", "dim: 2 3\nx.g\ns..\n",
                           "3\n2\nX G \nS  \n", "# a note\ndiscount 1.0\nuseMaxCost 1\n---\n@ f\n# another\ns  \n"}) {
    const Track track = parse_track(text, "t");
    EXPECT_EQ(track.cells, expected.cells) << text;
    EXPECT_EQ(track.columns, 3);
  }
}

TEST(Track, BadOnesNameTheLineAndTheCause) {
  for (const auto& [text, cause] : {std::pair("S.F\n..\n", "t:2: the track is ragged"),
                                    {"S.F\n.?.\n", "t:2: unknown cell '?' in column 2"},
                                    {"..F\n", "no start"},
                                    {"S..\n", "no finish"},
                                    {"", "no start"},
                                    {"3,3\nS.F\n", "gives 3 rows"},
                                    {"S#F\n", "cannot be reached"},
                                    {"speed 3\n---\ns f\n", "t:1: unknown setting 'speed'"}}) {
    EXPECT_THAT([&] { racetrack_mdp(parse_track(text, "t"), 0.1, std::nullopt); }, is_refused_with(cause));
  }
}

TEST(Racetrack, ACarPassesBetweenCornersAndStopsAtTheFirstObstacle) {
  const Track track = parse_track("S#..\n#...\n..F#\n", "t");
  EXPECT_EQ(drive(track, 0, 0, 1, 1).stopped_by, Terrain::road);
  EXPECT_EQ(drive(track, 0, 0, 1, 2).stopped_by, Terrain::wall);
  EXPECT_EQ(drive(track, 2, 0, 0, 5).stopped_by, Terrain::finish);
  EXPECT_EQ(drive(track, 0, 0, -1, 0).stopped_by, Terrain::wall);
}

TEST(MdpFile, RepeatedRowsAddUpUnderEitherHeader) {
  for (const char* header :
       {"state,action,next,probability,reward\n", "idstatefrom,IdAction,idstateto,probability,reward\n"}) {
    Mdp mdp = parse_mdp(header + std::string("0,3,1,0.25,4\n0,7,2,1,1\n0,3,1,0.75,0\n1,0,2,1,5\n"), "m");
    mdp.starts = {0};
    EXPECT_EQ(mdp.states, 3);
    EXPECT_EQ(mdp.action, (std::vector{3, 7, 0}));
    EXPECT_DOUBLE_EQ(mdp.shown(OptimalValues(mdp).start_value()), 6);
  }
}

TEST(MdpFile, ATabBesideACommaIsPadding) {
  Mdp mdp = parse_mdp("state,action,next,probability,reward\n0,0,1,1,2\n1\t,0,2,1,3", "m");
  mdp.starts = {0};
  EXPECT_EQ(mdp.shown(OptimalValues(mdp).start_value()), 5);
}

TEST(MdpFile, ReadsCraamsOutcomesAndPolicies) {
  const std::string text = "idstatefrom,idaction,idoutcome,idstateto,probability,reward\n0,0,0,1,1,2\n0,1,0,1,1,5\n";
  Mdp mdp = parse_mdp(text + "1,0,0,2,1,3\n", "m");
  mdp.starts = {0};
  const ScratchFolder folder;
  folder.write("policy.csv", "idstate,idaction\n0,1\n1,0\n2,0\n");
  EXPECT_EQ(mdp.shown(Chain(mdp, read_policy(mdp, folder / "policy.csv")).values()[0]), 8);
  EXPECT_THAT([&] { parse_mdp(text + "1,0,1,2,1,3\n", "m"); }, is_refused_with("m:4: idoutcome is not 0"));
}

TEST(MdpFile, AnInfinitelyBadPayoffMakesAnActionUnavailable) {
  for (const char* masked : {"0,1,1,1,-inf,0", "0,1,0,0,-Inf,0", "0,1,0,0.5,9,1 0,1,1,0.5,-inf,0"}) {
    const Mdp mdp = mdp_of("reward", std::string("0,0,1,1,2,0 0,0,0,0,-inf,0 ") + masked, 1);
    EXPECT_EQ(mdp.action, std::vector{0}) << masked;
    EXPECT_EQ(mdp.actions(), 2);
    EXPECT_EQ(mdp.shown(OptimalValues(mdp).start_value()), 2);
  }
}

TEST(MdpFile, AStateWithNoAvailableActionIsADeadEnd) {
  const Mdp mdp = mdp_of("cost", "0,0,1,1,1,0 0,1,0,1,7,1 1,0,2,0.1,0,0 1,0,0,0.9,0,1 2,0,2,1,inf,0", 0.9);
  const OptimalValues optimal(mdp);
  EXPECT_EQ(optimal.start_value(), 7);
  EXPECT_EQ(optimal.value(1), INFINITY);
  EXPECT_EQ(optimal.value(2), INFINITY);
}

TEST(MdpFile, BadOnesNameTheLineAndTheCause) {
  for (const auto& [rows, cause] :
       {std::pair("0,0,0,1,1,0 1,0,0,0.5,1,0", "m.csv:3: the probabilities of state 1, action 0 sum to 0.5"),
        {"0,0,1e12,1,1,0", "m.csv:2: next: expected a whole number"},
        {"0.5,0,0,1,1,0", "m.csv:2: state"},
        {"0,0,0,-1,1,0", "probability"},
        {"0,0,0,1,-inf,0", "or inf for an action that is not available, but found '-inf'"},
        {"0,0,0,1,inf,0", "none is available"},
        {"0,0,0,1,,0", "an empty cell"},
        {"0,0,0,1,nan,0", "finite"}}) {
    EXPECT_THAT([&] { mdp_of("cost", rows, 1); }, is_refused_with(cause));
  }
  EXPECT_THAT([] { parse_mdp("state,action,next,probability,cost,terminal\n0,0,0,1,1,1\n", "m"); },
              is_refused_with("expected a header"));
}

}  // namespace
}  // namespace qflip::testing

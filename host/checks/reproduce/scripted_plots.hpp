// The plots that use loops and arrays, which `report` accepts only word for word.
#pragma once

#include <array>
#include <string_view>

namespace qflip {

inline constexpr const char* figure4_commands = R"gp(set title "Flips against the ratio of the two values, at N = 400"
set xlabel "Smaller value / larger value"
set ylabel "Share of pairs flipped"
set xrange [-0.02:1]
set yrange [0:0.52]
set key bottom right
middle(d) = column("d") == d ? (column("bin_low") + column("bin_high")) / 2 : NaN
set print $quoted
do for [row in "ratio,flip_rate 0.001,0.30 0.001,0.070 0.01,0.09"] { print row }
unset print
plot "fig4.csv" using (middle(120)):"flip_rate":(1.96 * column("flip_se")) with yerrorbars linetype 1 pointsize 0.4 title "d/N = 0.3, 95% interval", \
     "" using (middle(320)):"flip_rate":(1.96 * column("flip_se")) with yerrorbars linetype 2 pointsize 0.4 title "d/N = 0.8, 95% interval", \
     "" using (middle(120)):"flip_limit" with lines linetype 8 linewidth 0.8 title "limit as N → ∞", \
     "" using (middle(320)):"flip_limit" with lines linetype 8 linewidth 0.8 notitle, \
     $quoted using "ratio":"flip_rate" with points linetype 8 pointtype 6 pointsize 1.3 title "quoted by Sabes (1993)")gp";

inline constexpr const char* widths_commands =
    R"gp(set title "100 Gaussians, fitted to the learned tables; 95% intervals"
set xlabel "Width σ, in grid units"
set ylabel "Share"
set xrange [0.5:4.2]
set yrange [0:1.03]
array names[5] = ["rel_sq_error", "flip", "changed", "regret_over", "never_finish"]
array titles[5] = ["squared error", "pairs flipped", "action changed", "regret > 0.3", "never finishes"]
array paper[5] = [0.29, 0.43, 0.81, 0.45, 1]
plot for [k = 1:5] "racetrack_widths.csv" using "width":(column(names[k] . (k < 5 ? "_mean" : ""))):(1.96 * column(names[k] . "_se")) \
         with yerrorlines linetype k title titles[k], \
     for [k = 1:5] [0.5:0.7] paper[k] with lines linetype k linewidth 3 notitle, \
     keyentry with lines linetype 8 linewidth 3 title "at the left: Sabes (1993)")gp";

inline constexpr const char* methods_commands =
    R"gp(set title "Evaluating the ε-greedy optimal policy with 15 monomials"
set xlabel "Episodes"
set ylabel "RMSE"
set logscale xy
set xrange [1:30000]
set yrange [0.3:5]
set ytics (0.3, 0.5, 0.7, 1, 1.5, 2, 3, 5)
array titles[4] = ["Monte Carlo", "TD(0)", "TD(0.9)", "LSTD(0)"]
at(k) = column("method") == k ? column("at") : NaN
plot for [k = 1:4] "td_methods.csv" using (at(k)):"rmse_mean" with lines linetype k title titles[k], \
     "" using (at(2)):"rmse_fixed_point" with lines linetype 8 linewidth 1 dashtype 2 title "TD(0) fixed point", \
     "" using (at(2)):"rmse_best" with lines linetype 8 linewidth 1 dashtype 3 title "best fit")gp";

// Stored runs hold these texts, so one that has been released stays in the list.
inline constexpr std::array<std::string_view, 3> scripted_plots = {figure4_commands, widths_commands, methods_commands};

}  // namespace qflip

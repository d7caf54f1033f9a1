# To redraw, run "gnuplot error.gp" in this folder.
set encoding utf8
set datafile separator comma
array colour[8] = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#7F7F7F", "#000000"]
do for [i = 1:8] { set linetype i linecolor rgb colour[i] linewidth 1.5 pointtype 5 + 2 * (i % 5) pointsize 0.6 }
set linetype cycle 8
set border 3
set tics nomirror out scale 0.6
set grid linetype 1 linecolor rgb "#E6E6E6" linewidth 0.7
set errorbars 0.6
set key Left reverse samplen 2.5 spacing 1.2

do for [format in "png svg"] {
if (format eq "png") {
  set terminal pngcairo size 1640,1000 font "Sans,11" fontscale 2 linewidth 2 pointscale 2
} else {
  set terminal svg size 820,500 dynamic font "Sans,14" background "white"
}
set output "error." . format
set title "gaussian bases; 50 trials, 95% intervals"
set xlabel "Bases per entry, d/N"
set xrange [0:1]
set yrange [0:1]
set ylabel "Relative squared error"
set datafile missing NaN
set key outside right top
plot "results.csv" using (column("n") == 10 ? column("ratio") : NaN):(1 - column("ratio")) with linespoints linetype 1 linewidth 1 pointtype 1 pointsize 0.4 notitle, \
     "results.csv" using (column("n") == 10 ? column("ratio") : NaN):(column("rel_sq_error_mean")):(1.96 * column("rel_sq_error_se")) with yerrorbars linetype 1 title "N = 10", \
     keyentry with linespoints linetype 8 linewidth 1 pointtype 1 pointsize 0.4 title "1 − d/N"
}
unset output

"""Chooses the cases of golden/. The port computes their results.

checks    what a case must satisfy, so that a right port passes and a wrong one cannot
kinks     finds the inputs that are near a kink, and moves them off it
pieces    single ops and blocks
draws     searches for the draws of one step
steps     whole D and G steps of BigGAN at 32x32
run       four of its iterations in a row
variants  steps and iterations of the other networks and remedies
files     trims results and writes reproducible files
"""

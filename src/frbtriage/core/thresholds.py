"""The S/N at which something counts as a burst."""

BURST_SNR = 6.0  # at a known time, or in a cut-out: the noise's own peaks stay below this
SEARCH_SNR = 7.0  # anywhere in a recording, which holds so many trials that noise alone passes 6
FAINT_SNR = 8.0  # below this a burst is there, but its shape is mostly a guess

"""The cautions that a row can carry. The manual and the report's key take their meanings from here."""

from enum import StrEnum


class Flag(StrEnum):
    """A caution, which compares equal to its name in lower case."""

    meaning: str

    def __new__(cls, name: str, meaning: str = "") -> "Flag":
        flag = str.__new__(cls, name)
        flag._value_, flag.meaning = name, meaning
        return flag

    def __repr__(self) -> str:
        return repr(self.value)

    # Reading
    DM_APPLIED = "dm_applied", "The data were moved to the DM that was given, which made the burst brighter"
    DM_UNUSED = "dm_unused", "The DM that was given would smear the burst, and was not used"
    TIME_UNUSED = "time_unused", "There is no burst at the time that was given, which was not used"
    AXES_UNUSED = "axes_unused", "The band or sampling time that was given disagrees with the file, and was not used"
    DT_UNCERTAIN = "dt_uncertain", "A candidate file does not show how it was binned in time; `--dt` settles it"
    POLARISATION_ASSUMED = "polarisation_assumed", "The samples do not show what the four products are"
    SIGNEDNESS_ASSUMED = "signedness_assumed", "Neither the header nor the samples show whether those are signed"
    HEADER_OVERRULED = "header_overruled", "The samples contradict the header's signedness or products, and won"
    BIT_ORDER_SWAPPED = "bit_order_swapped", "The sweep shows that channels are packed against the format's order"
    BIT_ORDER_ASSUMED = "bit_order_assumed", "The sweep does not show in which order channels are packed into bytes"
    STALE_HEADER = "stale_header", "The pulse shows that the file's record of dedispersion is wrong"
    DEDISPERSION_ASSUMED = "dedispersion_assumed", "The burst does not show whether the file is dedispersed already"
    CUT_SHORT = "cut_short", "The file ends before its header says, and was read up to its last whole row"
    GAPS_PADDED = "gaps_padded", "Rows or files are missing from the recording; their time is masked"
    MJD_UNCERTAIN = "mjd_uncertain", "A folded archive dates its pulse only to within a turn"
    BARYCENTRIC = "barycentric", "The header's times are barycentric, so the MJDs are left empty"
    # Searching
    NO_BURST_FOUND = "no_burst_found", "The search found only RFI and noise; the row is of a quiet or the given time"
    SWEEP_OUTSIDE_FILE = "sweep_outside_file", "Over a tenth of the band arrives outside the file, and is masked"
    RFI = "rfi", "The raw data show the pulse undispersed, swept the wrong way, or confined to a few channels"
    # Preparing
    FAINT = "faint", "S/N below 8"
    AT_EDGE = "at_edge", "The burst touches the start or the end of the data"
    MOSTLY_MASKED = "mostly_masked", "Over 70% of the channels are masked"
    OTHER_PULSE = "other_pulse", "Another pulse lies too far off to be a component, and is left out; `--time` picks it"
    # Measuring
    CHIRP = "chirp", "The pulse sweeps in a straight line, as a transmitter does and dispersion does not"
    SWEEP_UNCONFIRMED = "sweep_unconfirmed", "The pulse's band is too narrow to tell dispersion from a chirp"
    FIT_FAILED = "fit_failed", "There are no measurements; the type stands"
    POOR_FIT = "poor_fit", "The residual clearly holds more than noise"
    SATURATED = "saturated", "The top of the burst is cut off"
    ZERO_DM = "zero_dm", "The fitted DM is near or below zero: the pulse was never dispersed"
    MANY_COMPONENTS = "many_components", "The search for components stopped at its limit"
    POLARISATION_UNCALIBRATED = "polarisation_uncalibrated", "Leakage, feed rotation and the ionosphere are left in"
    # Across rows
    MANY_BEAMS = "many_beams", "The event is about as strong in many beams at once, so it is RFI"
    PERIODIC = "periodic", "The pulses of its group share a period"

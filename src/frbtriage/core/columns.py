"""The columns of a result in their order, with the meanings that the manual and the report give."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ResultColumn:
    """`unit` is spelt as Astropy reads it. A column that is `fitted` is left out with the fit."""

    name: str
    topic: str
    meaning: str
    unit: str = ""
    fitted: bool = False
    has_error: bool = False
    nested: bool = False  # only JSON has room for it


BURST, PLACE, FIT, PHYSICS, DISTANCE, TRIAGE = TOPICS = (
    "The burst and its type",
    "Time and place",
    "The fit",
    "Flux, scintillation and polarisation",
    "Distance",
    "Triage",
)
_DM = "pc / cm3"


def _fitted(name: str, meaning: str, unit: str = "", *, topic: str = FIT, error: bool = True) -> ResultColumn:
    return ResultColumn(name, topic, meaning, unit, fitted=True, has_error=error)


DESCRIBED = (
    ResultColumn("file", BURST, "The path as given"),
    ResultColumn("name", BURST, "The burst's name in the file or list, or else the file's with the burst's time"),
    ResultColumn("status", BURST, "`ok` or `error`"),
    ResultColumn("message", BURST, "What went wrong, if anything did"),
    ResultColumn("flags", BURST, "Cautions, with spaces between"),
    ResultColumn("type", BURST, "`I` to `VI`, or `none` for noise and RFI"),
    *(ResultColumn(f"p_{name}", BURST, "") for name in ("I", "II", "III", "IV", "V", "VI")),
    ResultColumn("p_none", BURST, "The probability of each type; they sum to 1"),
    ResultColumn("snr", BURST, "The matched-filter S/N. For `none`, that of the brightest thing found"),
    ResultColumn("p_multi_component", BURST, ""),
    ResultColumn("p_narrow_band", BURST, ""),
    ResultColumn("p_drifting", BURST, "The questions behind the type"),
    ResultColumn("time_s", PLACE, "When the brightest part reaches the top of the band, from the file's start", "s"),
    _fitted("n_components", "How many components were fitted", error=False),
    _fitted("dm", "The fitted DM; empty where the data's own is unknown", _DM),
    _fitted("dm_offset", "The fitted DM less the data's", _DM, error=False),
    _fitted("width_ms", "The Gaussian sigma before scattering and smearing; components count by S/N²", "ms"),
    _fitted("width_is_limit", "True where the width is only an upper limit", error=False),
    _fitted("scattering_ms", "The scattering time at `scattering_freq_mhz`", "ms"),
    _fitted("scattering_is_limit", "True where the scattering time is only an upper limit", error=False),
    _fitted("scattering_freq_mhz", "Differs between bursts: scale by frequency⁻⁴ to compare them", "MHz", error=False),
    _fitted("peak_freq_mhz", "Where the spectrum peaks, as a mean over components", "MHz"),
    _fitted("low_freq_mhz", "", "MHz"),
    _fitted("high_freq_mhz", "Where it falls to a tenth of its peak, clipped to the band", "MHz"),
    _fitted("drift_mhz_per_ms", "How the peak frequency moves between components; negative is downward", "MHz / ms"),
    _fitted("arrival_s", "The centre of the first component before scattering, at the top of the band", "s"),
    _fitted("reduced_chi2", "Over the pixels that hold the burst", error=False),
    _fitted(
        "p_repeater",
        "The chance that the source repeats: 0.02 on average, high above 0.1. For CHIME's band only",
        topic=TRIAGE,
        error=False,
    ),
    _fitted("anomaly", "The share of ordinary bursts that look less strange", topic=TRIAGE, error=False),
    ResultColumn("priority", TRIAGE, "How much the burst deserves follow-up, from 0 to 1"),
    ResultColumn("reason", TRIAGE, "What sets the priority"),
    ResultColumn("components", FIT, "Each component's S/N, arrival, width and spectrum", fitted=True, nested=True),
    ResultColumn("model", BURST, "The design and a digest of the weights that gave the row"),
    ResultColumn("embedding", BURST, "The network's last hidden layer, from which `population` draws its map"),
    ResultColumn("id", BURST, "A name for this detection, the same whenever the same data are classified"),
    ResultColumn("source_name", PLACE, ""),
    ResultColumn("telescope", PLACE, ""),
    ResultColumn("beam", PLACE, "From the header, the list or the options"),
    ResultColumn("ra_deg", PLACE, "", "deg"),
    ResultColumn("dec_deg", PLACE, "The J2000 pointing", "deg"),
    ResultColumn("radius_deg", PLACE, "How far from it the source may lie", "deg"),
    ResultColumn("gl_deg", PLACE, "", "deg"),
    ResultColumn("gb_deg", PLACE, "Galactic longitude and latitude", "deg"),
    ResultColumn("mjd", PLACE, "UTC at the top of the band", "d"),
    ResultColumn("mjd_inf", PLACE, "UTC at infinite frequency", "d"),
    ResultColumn("mjd_bary", PLACE, "TDB at the barycentre and infinite frequency", "d"),
    ResultColumn("dm_data", BURST, "The DM at which the data were dedispersed", _DM),
    ResultColumn("band_low_mhz", BURST, "", "MHz"),
    ResultColumn("band_high_mhz", BURST, "The outer edges of the observed band", "MHz"),
    ResultColumn("n_channels", BURST, "The number of channels in the data"),
    ResultColumn("dt_ms", BURST, "The sampling time of the data that were classified", "ms"),
    ResultColumn("recording_s", PLACE, "The length of the recording that was searched", "s"),
    ResultColumn("dm_galactic", DISTANCE, "The DM of the Milky Way's disc, by NE2001", _DM),
    ResultColumn("dm_galactic_ymw16", DISTANCE, "The same by YMW16", _DM),
    ResultColumn("dm_excess", DISTANCE, "The DM less `dm_galactic`", _DM),
    ResultColumn("origin", DISTANCE, "`extragalactic`, `galactic` or `ambiguous`"),
    ResultColumn("z", DISTANCE, ""),
    ResultColumn("z_low", DISTANCE, ""),
    ResultColumn("z_high", DISTANCE, "The median and 90% range of the redshift from the DM, or a measured redshift"),
    ResultColumn("known_source", TRIAGE, "The catalogued source that matches in position and DM"),
    ResultColumn("p_coincidence", TRIAGE, "The chance that an unrelated burst would match as well"),
    ResultColumn("group", TRIAGE, "Shared by bursts that seem to have one source"),
    ResultColumn("period_s", TRIAGE, "The period that a group's arrival times share", "s"),
    ResultColumn("duplicate_of", TRIAGE, "The `id` of the better detection of this event"),
    ResultColumn("priority_terms", TRIAGE, "The factors and terms of the priority", nested=True),
    _fitted("oddness", "What is odd about the burst, in a few words", topic=TRIAGE, error=False),
    _fitted("dm_structure", "The DM of sharpest structure", _DM),
    _fitted("slope_ms_per_mhz", "The slope within a component at the data's DM", "ms / MHz"),
    _fitted("peak_flux_jy", "", "Jy", topic=PHYSICS),
    _fitted("fluence_jy_ms", "Means over the whole observed band", "Jy ms", topic=PHYSICS),
    _fitted("energy_erg", "The isotropic energy in the observed band, at `z`", "erg", topic=PHYSICS),
    _fitted("energy_erg_low", "", "erg", topic=PHYSICS, error=False),
    _fitted("energy_erg_high", "The energy at `z_low` and `z_high`", "erg", topic=PHYSICS, error=False),
    _fitted("scintillation_mhz", "The decorrelation bandwidth (half width at half maximum)", "MHz", topic=PHYSICS),
    _fitted("scintillation_is_limit", "True where that is only an upper limit", topic=PHYSICS, error=False),
    _fitted("scintillation_freq_mhz", "Where that bandwidth holds", "MHz", topic=PHYSICS, error=False),
    _fitted("modulation_index", "The rms of the spectrum's scintles over its mean", topic=PHYSICS),
    _fitted("rm", "The rotation measure, positive where the angle rises with wavelength", "rad / m2", topic=PHYSICS),
    _fitted("rm_snr", "The S/N of the RM search's highest peak; no RM is claimed below 6", topic=PHYSICS, error=False),
    _fitted("rm_max", "The largest RM searched, of either sign", "rad / m2", topic=PHYSICS, error=False),
    _fitted("linear_fraction", "L/I, debiased", topic=PHYSICS),
    _fitted("linear_fraction_limit", "Its upper limit, where no RM is found", topic=PHYSICS, error=False),
    _fitted("circular_fraction", "V/I, with its sign", topic=PHYSICS),
    _fitted("pa_deg", "The mean position angle at infinite frequency", "deg", topic=PHYSICS),
    _fitted("pa_shape", "Whether the angle is `flat` or `swings` across the burst", topic=PHYSICS, error=False),
    _fitted("pa_swing_deg", "Its range, where it swings", "deg", topic=PHYSICS, error=False),
    ResultColumn("position_angles", PHYSICS, "The angle against time", fitted=True, nested=True),
    ResultColumn("imposed", FIT, "The mask, window, DM or number of components that the user imposed"),
)

_EVERY = {name: one for one in DESCRIBED for name in (one.name, f"{one.name}_err")[: 1 + one.has_error]}
COLUMNS = tuple(_EVERY)
UNITS = {name: one.unit for name, one in _EVERY.items() if one.unit}
NESTED = tuple(one.name for one in DESCRIBED if one.nested)
_WITHOUT_FIT = tuple(name for name, one in _EVERY.items() if not one.fitted)


def columns(*, fit: bool) -> tuple[str, ...]:
    return COLUMNS if fit else _WITHOUT_FIT

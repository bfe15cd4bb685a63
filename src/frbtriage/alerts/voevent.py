"""An alert as a VOEvent 2.0 file, to the FRB standard of Petroff et al. (2017). Nothing is sent anywhere."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from xml.etree.ElementTree import Element, ElementTree, SubElement, indent

from frbtriage import __version__
from frbtriage.alerts.wording import headline, utc
from frbtriage.core.rows import Row, best_dm
from frbtriage.plumbing.errors import UsageError
from frbtriage.plumbing.folders import check_folder_name, whole_folder
from frbtriage.plumbing.output import Kind, opening, whole_file

TEST_STREAM = "ivo://frbtriage.invalid/test"
_STREAM = re.compile(r"ivo://\w[\w.~-]{2,}(/[\w.~-]+)*", re.ASCII)
_NAMESPACE = "http://www.ivoa.net/xml/VOEvent/v2.0"
_MADE_BY = "Written by frbtriage"
_VOEVENT = Kind("a VOEvent", lambda path: f"<Description>{_MADE_BY}" in opening(path))
_FWHM = 2.3548  # sigmas

Param = tuple[str, object, str, str]  # name, value, unit, UCD


@dataclass(frozen=True)
class VOEvents:
    """Where the files go. Their role is `test`, unless the user names a `stream` of their own."""

    folder: Path
    stream: str | None = None

    def __post_init__(self) -> None:
        check_folder_name(self.folder)
        if self.stream is not None and not _STREAM.fullmatch(self.stream):
            raise UsageError(f"expected `voevent_stream` as in ivo://your.observatory/frb, found {self.stream!r}")

    def add(self, row: Row) -> None:
        """Write one more file."""
        with whole_file(self.folder / _file_name(row), _VOEVENT) as scratch:
            self._write(row, scratch)

    def replace_all(self, rows: Iterable[Row]) -> None:
        """Write these in place of an earlier run's."""
        with whole_folder(self.folder, "voevents") as scratch:
            for row in rows:
                self._write(row, scratch / _file_name(row))

    def _write(self, row: Row, path: Path) -> None:
        tree = ElementTree(voevent(row, self.stream))
        indent(tree)
        tree.write(path, encoding="UTF-8", xml_declaration=True)


def _file_name(row: Row) -> str:
    return f"frb_{row['id']}.xml"


def voevent(row: Row, stream: str | None = None) -> Element:
    """The packet for a row. What is unknown is left out."""
    identity = {"ivorn": f"{stream or TEST_STREAM}#{row['id']}", "role": "observation" if stream else "test"}
    root = Element("voe:VOEvent", identity | {"version": "2.0", "xmlns:voe": _NAMESPACE})
    who = SubElement(root, "Who")
    _text(who, "AuthorIVORN", stream or TEST_STREAM)
    _text(who, "Date", datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"))
    _text(who, "Description", f"{_MADE_BY} {__version__}")
    what = SubElement(root, "What")
    for title, params in _groups(row).items():
        group = SubElement(what, "Group", name=title)
        for name, value, unit, ucd in params:
            if value is not None:
                kind = {float: "float", int: "int"}.get(type(value), "string")
                given = {"name": name, "value": _legal(value), "dataType": kind, "unit": unit, "ucd": ucd}
                SubElement(group, "Param", {key: text for key, text in given.items() if text})
    _where_when(root, row)
    why = SubElement(root, "Why", importance=f"{row['priority']:.4f}")
    _text(why, "Name", row["name"])
    _text(why, "Concept", "Fast radio burst")
    _text(why, "Description", headline(row))
    return root


def _groups(row: Row) -> dict[str, list[Param]]:
    low_mhz, high_mhz, width_ms = row["band_low_mhz"], row["band_high_mhz"], row.get("width_ms")
    scattering_ms = None if row.get("scattering_is_limit") else row.get("scattering_ms")
    dm_unit, dm_ucd = "cm^-3 pc", "phys.dispMeasure;em.radio"
    return {
        "observatory parameters": [
            ("sampling_time", row["dt_ms"], "ms", "time.resolution"),
            ("bandwidth", round(high_mhz - low_mhz, 6), "MHz", "instr.bandwidth"),
            ("nchan", row["n_channels"], "", "meta.number;em.freq;em.bin"),
            ("centre_frequency", round((low_mhz + high_mhz) / 2, 6), "MHz", "em.freq;instr"),
            ("beam", row.get("beam"), "", "meta.id;instr.beam"),
        ],
        "event parameters": [
            ("dm", best_dm(row), dm_unit, dm_ucd),
            ("dm_error", row.get("dm_err"), dm_unit, "stat.error;phys.dispMeasure"),
            ("width", width_ms and round(_FWHM * width_ms, 6), "ms", "time.duration;src.var.pulse"),
            ("snr", row["snr"], "", "stat.snr"),
            ("flux", row.get("peak_flux_jy"), "Jy", "phot.flux"),
            ("gl", row.get("gl_deg"), "deg", "pos.galactic.lon"),
            ("gb", row.get("gb_deg"), "deg", "pos.galactic.lat"),
        ],
        "advanced parameters": [
            ("MW_dm_limit", row.get("dm_galactic"), dm_unit, dm_ucd),
            ("galactic_electron_model", None if row.get("dm_galactic") is None else "NE2001", "", ""),
            ("redshift_inferred", row.get("z"), "", "src.redshift"),
            (
                "scattering_timescale",
                scattering_ms and scattering_ms * (row["scattering_freq_mhz"] / 1e3) ** 4,
                "ms",
                "",
            ),
            ("fluence", row.get("fluence_jy_ms"), "Jy ms", ""),
            ("rm", row.get("rm"), "rad m^-2", ""),
            ("known_source", row.get("known_source"), "", "meta.id"),
        ],
    }


def _where_when(root: Element, row: Row) -> None:
    location = SubElement(SubElement(root, "WhereWhen"), "ObsDataLocation")
    SubElement(location, "ObservatoryLocation", id=_legal(row.get("telescope") or "GEOSURFACE"))
    observation = SubElement(location, "ObservationLocation")
    SubElement(observation, "AstroCoordSystem", id="UTC-FK5-GEO")
    coordinates = SubElement(observation, "AstroCoords", coord_system_id="UTC-FK5-GEO")
    if row.get("mjd") is not None:
        _text(SubElement(SubElement(coordinates, "Time", unit="s"), "TimeInstant"), "ISOTime", utc(row["mjd"]))
    if row.get("ra_deg") is not None:
        position = SubElement(coordinates, "Position2D", unit="deg")
        _text(position, "Name1", "RA")
        _text(position, "Name2", "Dec")
        value = SubElement(position, "Value2")
        _text(value, "C1", row["ra_deg"])
        _text(value, "C2", row["dec_deg"])
        _text(position, "Error2Radius", "NaN" if row.get("radius_deg") is None else row["radius_deg"])


def _text(parent: Element, tag: str, value: object) -> None:
    SubElement(parent, tag).text = _legal(value)


def _legal(value: object) -> str:
    """XML cannot hold control characters, even escaped."""
    return "".join(filter(str.isprintable, str(value)))

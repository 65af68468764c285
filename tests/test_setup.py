"""The set-up scripts, with small shell scripts in place of the package managers, and `doctor`."""

import shutil

import pytest
from support import ROOT, cli, run

from heocr_base import tesseract
from heocr_tess import doctor

# It installs all that it is asked for or nothing, as apt does, and knows no name in $UNKNOWN.
INSTALL = """
[ "$1" = install ] || exit 0
for name; do case " $UNKNOWN " in *" $name "*) exit 100 ;; esac; done
echo " $* " >> "$PATH/log"
case "$*" in *" tesseract"*) for to in tesseract lstmtraining; do cp "$PATH/new" "$PATH/$to"; done
esac
"""
POLICY = 'case " $UNKNOWN " in *" $2 "*) ;; *) echo "  Candidate: 1.0" ;; esac'
APT = {"apt-get": INSTALL, "apt-cache": POLICY, "dpkg-query": "echo installed fonts-cardo"}
TESSERACT_4 = """case $1 in --version) echo tesseract 4.1.1 ;;
*) echo "List of available languages (1):" ;; esac"""


@pytest.fixture
def system(tmp_path):
    """Makes a folder that holds the given programs and a few utilities, to be the whole PATH."""

    def make(programs):
        for utility in ("cp", "env", "grep", "sed", "tr", "xargs", "echo", "true"):
            (tmp_path / utility).symlink_to(shutil.which(utility))
        (tmp_path / "log").touch()
        for name, code in ({"id": "echo 0", "new": "echo tesseract 5.5.0"} | programs).items():
            (tmp_path / name).write_text(f"#!/bin/sh\n{code}\n")
            (tmp_path / name).chmod(0o755)
        return str(tmp_path)

    return make


def system_packages(*arguments, **environment):
    return run(ROOT / "scripts/system-packages", *arguments, **environment).stderr


@pytest.mark.parametrize(
    ("unknown", "wanted"),
    [
        ("culmus-fancy", {"fonts-culmus", "fonts-culmus-fancy"}),
        ("fonts-culmus fonts-culmus-fancy", {"culmus", "culmus-fancy"}),
    ],
    ids=["Debian 13", "Debian 12"],
)
def test_culmus_is_installed_by_the_name_it_has(system, tmp_path, unknown, wanted):
    said = system_packages(PATH=system(APT), UNKNOWN=unknown)
    installed = set((tmp_path / "log").read_text().split())
    assert {name for name in installed if "culmus" in name} == wanted
    assert "tesseract-ocr" in installed and "fonts-cardo" not in installed
    assert "without" not in said


@pytest.mark.parametrize(
    ("programs", "lacking", "other"),
    [(APT, "fonts-sil-ezra", "fonts-noto-core"), ({"brew": INSTALL}, "font-cardo", "font-tinos")],
    ids=["apt", "Homebrew"],
)
def test_a_missing_font_stops_nothing(system, tmp_path, programs, lacking, other):
    path = system(programs)
    assert f"without {lacking}" in system_packages("all", PATH=path, UNKNOWN=lacking)
    assert other in (tmp_path / "log").read_text().split()
    assert not system_packages(PATH=path, UNKNOWN=lacking)


def test_without_tesseract_set_up_stops(system):
    said = system_packages(PATH=system(APT), UNKNOWN="tesseract-ocr", status=3)
    assert "Ask an administrator" in said


def test_tesseract_4_is_told_how_to_upgrade(system):
    path = system({"tesseract": TESSERACT_4, "lstmtraining": "", "lstmeval": ""})
    for said in (system_packages(PATH=path), cli("doctor", PATH=path, status=3).stdout):
        assert "ppa:alex-p/tesseract-ocr5" in said and "tesseract-ocr-heb" not in said


@pytest.mark.parametrize("kernel", ["Linux", "Darwin"])
@pytest.mark.parametrize(("status", "extras"), [(0, ".[fast,dev]"), (1, ".[dev]")])
def test_set_up_goes_on_without_pytorch(system, tmp_path, kernel, status, extras):
    pip = f'case "$*" in *torch==*) [ {status} = 0 ] || exit 1 ;; esac; echo "$*" > "$PATH/log"'
    path = system({"pip": pip, "uname": f"echo {kernel}"})
    (tmp_path / "bin").symlink_to(tmp_path)
    said = run(ROOT / "scripts/python-packages", "true", path, PATH=path).stderr
    assert (tmp_path / "log").read_text().split()[-1] == extras
    assert ("without PyTorch" in said) == bool(status)


def test_doctor_insists_on_what_training_needs(tmp_path, monkeypatch):
    def faults():
        return [
            found.subject
            for found in doctor.check_installation()
            if found.remedy and found.essential
        ]

    assert faults() == []
    monkeypatch.setattr(tesseract, "tessdata", lambda: tmp_path)
    monkeypatch.setattr(doctor, "font_files", dict)
    english, typefaces = faults()
    assert "eng" in english and "typefaces" in typefaces

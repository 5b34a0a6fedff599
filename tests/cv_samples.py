"""Invented CVs and exports, in the layouts that people use."""

import zipfile
from pathlib import Path

import docx
from docx.shared import Pt

CVS = Path(__file__).parent / "cases/cvs"
LINKEDIN = {
    "Profile.csv": "\ufeffFirst Name,Last Name,Maiden Name,Address,Birth Date,Headline,Summary,Geo Location,Websites\r\n"
    'Ada,Example,SECRET,SECRET,SECRET,Back-end engineer,I build payment systems for small shops.,"Leeds, UK",[BLOG:https://ada.example]\r\n',
    "Positions.csv": 'Notes:\n"Some rows may be missing."\n\nCompany Name,Title,Description,Location,Started On,Finished On\n'
    'Globex,Staff engineer,"I lead billing.\n• Moved it to PostgreSQL",Leeds,Jan 2020,\nInitech,Developer,,,Mar 2015,Dec 2019\n',
    "Education.csv": "School Name,Start Date,End Date,Notes,Degree Name,Activities\nUniversity of Leeds,2011,2014,,BSc,\n",
    "Skills.csv": "Name\nPython\nSQL\n",
    "Languages.csv": "Name,Proficiency\nEnglish,Native\n",
    "Certifications.csv": "Name,Url,Authority,Started On,Finished On,License Number\nCKA,,CNCF,May 2021,,SECRET\n",
    "Projects.csv": "",
    "messages.csv": "FROM,CONTENT\nSECRET,SECRET\n",
    "PhoneNumbers.csv": "Number\nSECRET\n",
}


def draft_of(site):
    (path,) = (site / "data/profile").glob("??.md")
    return path


def linkedin_zip(path, folder=""):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in LINKEDIN.items():
            archive.writestr(folder + name, text)
    return path


def _add(parent, text, *, size=None, bold=False, style=None):
    paragraph = parent.add_paragraph(style=style)
    run = paragraph.add_run(text)
    run.bold = bold or None
    run.font.size = size and Pt(size)
    return paragraph


def word_with_a_sidebar(path):
    """No styles: a two-cell table, headings in bold capitals, and the contact details in the page header."""
    document = docx.Document()
    header = document.sections[0].header
    _add(header, "Tomasz Wieczorek", size=22, bold=True)
    _add(header, "Apt 12B, 480 West 23rd Street, New York, NY 10011 | (212) 555-0147 | tomasz@example.com")
    side, main = document.add_table(1, 2).rows[0].cells
    for heading, lines in {
        "SKILLS": ["Swift", "Kotlin", "GraphQL", "Fastlane"],
        "LANGUAGES": ["Polish (native)", "English (fluent)"],
        "PERSONAL DETAILS": ["Date of birth: 03/02/1991", "Work authorization: Green card holder"],
    }.items():
        _add(side, heading, bold=True)
        for line in lines:
            _add(side, line)
    _add(main, "PROFILE", bold=True)
    _add(main, "Mobile engineer with nine years of experience shipping consumer apps to millions of people.")
    _add(main, "WORK HISTORY", bold=True)
    for role, dates, company, done in [
        ("Lead iOS Engineer", "Jun 2021 – Present", "Brightline Health, New York", "Led a team of five engineers through a rewrite in SwiftUI"),
        ("Android Developer", "2016 – 2021", "Kurier24, Warsaw", "Cut the crash rate from 2.1% to 0.2%"),
    ]:  # fmt: skip
        _add(main, f"{role}\t{dates}", bold=True)
        _add(main, company)
        _add(main, done, style="List Bullet")
    _add(main, "EDUCATION", bold=True)
    _add(main, "BSc Computer Science\t2012 – 2016", bold=True)
    _add(main, "Warsaw University of Technology")
    _add(main, "REFERENCES", bold=True)
    _add(main, "Dana Whitlock, VP Engineering, dana.whitlock@brightline.example, 646-555-0190")
    document.save(path)
    return path


def japanese_word_form(path):
    """A 履歴書: tables throughout."""
    document = docx.Document()
    _add(document, "履 歴 書", size=20, bold=True)
    for rows in (
        [("ふりがな", "さとう けんた"), ("氏名", "佐藤 健太"), ("生年月日", "1992年7月8日（満34歳）"), ("現住所", "〒530-0001 大阪府大阪市北区梅田2-4-9 サンハイツ503"), ("電話", "080-9876-5432"), ("メール", "kenta@example.jp")],
        [("年", "月", "学歴・職歴"), ("", "", "学歴"), ("2015", "3", "神戸大学 工学部 情報知能工学科 卒業"), ("", "", "職歴"), ("2015", "4", "株式会社なにわシステム 入社"), ("2020", "10", "ミナト決済株式会社 入社"), ("", "", "以上")],
        [("年", "月", "免許・資格"), ("2018", "6", "応用情報技術者試験 合格")],
        [("本人希望記入欄",), ("フルリモートでの勤務を希望します。",)],
    ):  # fmt: skip
        table = document.add_table(0, len(rows[0]))
        for row in rows:
            for cell, text in zip(table.add_row().cells, row, strict=True):
                cell.text = text
    document.save(path)
    return path

"""What is read from an offer with no model: its requirements, conditions and title, and that it is an offer."""

import pytest

from cloneapp.fit.conditions import read_conditions, read_title
from cloneapp.fit.requirements import read_requirements
from cloneapp.languages.locales import Phrases, read_locale
from tests.support import HTMX, field

PHRASES = Phrases(read_locale(code) for code in ("en", "fr", "ja"))
LETTER = (
    "Hi Camille, I'm recruiting a Staff Backend Engineer for a fintech in Paris. They need 8+ years with Python, strong "
    "PostgreSQL, Kafka and Kubernetes in production, and experience leading a team. Would this be of interest?"
)
SHORT = "Senior Python developer, Lyon, permanent.\nRequirements:\n- 5 years of Python\n- PostgreSQL and Kafka"


def texts(offer):
    return [requirement.text for requirement in read_requirements(offer, PHRASES)]


@pytest.mark.parametrize("bullet", ["- ", "• ", ""])
@pytest.mark.parametrize(
    "line",
    [
        "Experience in insurance or payments",
        "Insurance experience",
        "Experience with health insurance claims",
        "Knowledge of employee benefits software",
        "Cloud experience: AWS or GCP",
        "給与計算システムの開発経験",
        "保険業界での経験",
        "Connaissance des outils de rémunération",
    ],
)
def test_a_requirement_may_use_the_words_of_boilerplate(bullet, line):
    assert texts(f"Requirements\n{bullet}{line}\n{bullet}Kafka") == [line, "Kafka"]


@pytest.mark.parametrize(
    "offer",
    [
        "## Requirements\n### Backend\n- Go\n### Data\n- Kafka\n## Life here\n- Ping-pong",
        "Requirements\n**Backend**\n- Go\n**Data**\n- Kafka\nBenefits\n- Ping-pong",
        "**Requirements**\n**Backend**\n- Go\n**Data**\n- Kafka\n**About Acme**\n- Ping-pong",
        "Requirements:\n- Go\nData:\n- Kafka\nLocation:\n- Berlin",
        "Requirements\n----\n- Go\n- Kafka\n\nLife here\n----\n- Ping-pong",
        "Need to have 👇\n🔹 Go\n🔹 Kafka\nLaptop provided.",
        "ESSENTIAL DUTIES\n• Ship features\nMINIMUM QUALIFICATIONS\n• Go\n• Kafka",
        "## Requirements\n- Go\n## Life here\n### Sports\n- Ping-pong\n## Skills\n- Kafka",
        "REQUIREMENTS\nBackend\n- Go\nData\n- Kafka",
        "【欧州在住者歓迎】データエンジニア\n■必須スキル\n・Go\n・Kafka",
        "【必須要件】\n▼言語\n・Go\n▼基盤\n・Kafka\n【福利厚生】\n・社食",
    ],
)
def test_the_bullets_under_a_heading_are_read_in_any_layout(offer):
    assert texts(offer) == ["Go", "Kafka"]


def test_a_sub_heading_under_nice_to_have_is_optional():
    offer = "## Requirements\n- Go\n- SQL\n## Nice to have\n### Technical skills\n- Rust"
    assert [requirement.essential for requirement in read_requirements(offer, PHRASES)] == [True, True, False]


@pytest.mark.parametrize(
    "offer",
    [
        "Qualifications: To Be Updated Soon",
        "Requirements\n- TBD",
        "【必須要件】\n・未定",
        "Acme has 25 years of experience in shipping. We have grown for 10 years.",
        "Acme\n- Founded in 2009\n- We serve 40 countries\n- 30 days of holiday",
        "About Acme\n- Leader in shipping\n- 300 people",
        "Forte de 20 ans d'expérience, notre société équipe les ports.",
        "当社は20年以上の実績がある会社です。",
        "Requirements\nWe are a friendly company.\nPlease apply with your resume.",
    ],
)
def test_placeholders_and_a_companys_own_presentation_ask_for_nothing(offer):
    assert texts(offer) == []


def test_duties_stand_in_for_requirements_that_are_not_written_yet():
    offer = "---\nobjectives:\n- title: Model data\n  items:\n  - Build reports\nqualifications: | Coming soon\n---"
    assert texts(offer) == ["Model data", "Build reports"]


@pytest.mark.parametrize(
    ("line", "essential"),
    [
        ("Strong PostgreSQL skills, sharding experience is a plus", True),
        ("PostgreSQL; sharding is a plus", True),
        ("PostgreSQL. Sharding would be a bonus.", True),
        ("Python (Django preferred)", True),
        ("Python, ideally with Django", True),
        ("Solid SQL, Kafka or Redis is a plus", True),
        ("Maîtrise de Python, Go serait un plus", True),
        ("Python idéalement avec Django", True),
        ("Sharding experience is a plus", False),
        ("Kafka, Redis or NATS is a plus", False),
        ("Rust (nice to have)", False),
        ("Rust - optional", False),
        ("Ideally some Rust", False),
        ("設計、運用の経験があると望ましい。", False),
    ],
)
def test_a_plus_makes_optional_only_what_it_is_said_of(line, essential):
    read = read_requirements(f"Requirements\n- Go\n- {line}", PHRASES)
    assert (read[1].text, read[1].essential) == (line, essential)


@pytest.mark.parametrize(
    ("sentence", "essential"),
    [
        ("Some familiarity with Helm is mandatory.", True),
        ("A background in retail would be a real advantage.", False),
        ("Fluent German is expected.", True),
        ("You have run databases for five years.", True),
        ("Une certification AWS est exigée.", True),
        ("La pratique de Rust serait appréciée.", False),
        ("ビジネスレベルの英語が求められます。", True),
        ("Rustの知識があれば尚可です。", False),
    ],
)
def test_a_sentence_of_prose_may_ask_for_something(sentence, essential):
    (read,) = read_requirements(f"Acme sells boats.\n{sentence}\nA bonus is paid in May.", PHRASES)
    assert (read.text, read.essential) == (sentence, essential)


@pytest.mark.parametrize(
    "line",
    ["No prior experience is required.", "- A degree isn't necessary", "Aucun diplôme n'est exigé.", "・経験不問"],
)
def test_what_is_waived_is_no_requirement(line):
    assert texts(f"Requirements\n- Go\n- SQL, but no degree is required\n{line}") == [
        "Go",
        "SQL, but no degree is required",
    ]


def test_a_line_broken_inside_brackets_is_one_requirement():
    assert texts("Requirements\n- Models (PyTorch or\nXGBoost)\n- Go") == ["Models (PyTorch or XGBoost)", "Go"]


def test_a_letter_gets_a_row_for_each_need():
    needs = ["8+ years with Python", "strong PostgreSQL", "Kafka and Kubernetes in production"]
    assert texts(LETTER) == [*needs, "experience leading a team"]


def test_a_sentence_that_points_back_keeps_the_one_before():
    offer = "Our languages are Ruby and Go. You should know one of these."
    assert texts(offer) == [offer]


@pytest.mark.parametrize(
    ("offer", "name", "expected"),
    [
        ("work_schedule: Full time.", "contract", "Work schedule: Full time."),
        ('---\nlocation: "Oslo" # the office\n---\n', "location", "Location: Oslo"),
        ("🗓 Start: in May", "availability", "Start: in May"),
        ("#### Location\nOslo", "location", "Location: Oslo"),
        ("#### Fully remote in Europe", "remote", "Fully remote in Europe"),
        ("**Start date:**\n`1 May`", "availability", "Start date: 1 May"),
        ("| Contract | permanent |", "contract", "Contract · permanent"),
        ("CDI | Lyon | 72 K", "contract", "CDI · Lyon · 72 K"),
        ("【欧州在住者歓迎】データエンジニア\n■勤務地\nパリ", "location", "勤務地: パリ"),
        ("【勤務地】東京", "location", "勤務地：東京"),
        ("You will join a remote team.\nHybrid, two days a week.", "remote", "Hybrid, two days a week."),
    ],
)
def test_conditions_are_plain_text(offer, name, expected):
    assert read_conditions(offer, PHRASES)[name] == expected


@pytest.mark.parametrize(
    ("offer", "title"),
    [
        ("# Data **engineer**\nRequirements", "Data engineer"),
        ('---\nlayout: job\ntitle: "Acme: Data engineer"\n---\n', "Acme: Data engineer"),
        ("Skip to content\nJobs > Engineer\nStaff Engineer (Go)\nAcme", "Staff Engineer (Go)"),
        ("From: Kim\nSubject: A role in Oslo\nHello,", "A role in Oslo"),
        ("Acme in Oslo\nRequirements\n- Has been a team lead", "Acme in Oslo"),
        ("Hello,\nWe are hiring a data engineer. It pays well.", "Hello, We are hiring a data engineer."),
    ],
)
def test_an_offers_title(offer, title):
    assert read_title(offer, PHRASES) == title


@pytest.mark.parametrize(
    ("offer", "locale"),
    [
        (LETTER, "en"),
        (SHORT, "en"),
        ("🚀 Data engineer\nNeed to have 👇\n✅ SQL\n✅ Airflow", "en"),
        ("We're hiring a data engineer. You must know SQL, dbt and Airflow. Interested?", "en"),
        ("Bonjour, je recrute un développeur pour mon client. Il faut Python, Kafka et Docker. Intéressé ?", "fr"),
        (
            "https://jobs.example.com/acme/senior-backend-engineer/apply-now\n【必須要件】\n・Goの経験\n・AWSの運用経験",
            "ja",
        ),
    ],
)
def test_the_chat_carries_an_offer_to_the_form_in_its_own_language(client, offer, locale):
    page = client.post("/en/ask", data={"question": offer}).text
    assert field(page, "offer") == offer
    assert f'action="/{locale}/fit/new"' in page
    streamed = client.post("/en/ask", data={"question": offer}, headers=HTMX).text
    assert field(streamed.replace("\ndata: ", "\n"), "offer") == offer

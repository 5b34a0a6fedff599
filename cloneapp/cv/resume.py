"""A career in the shape of JSON Resume (jsonresume.org). Only the fields named here are ever read."""

from typing import Annotated, Any, Literal, TypeVar

from pydantic import AliasChoices, AliasGenerator, BaseModel, BeforeValidator, ConfigDict, model_validator
from pydantic.alias_generators import to_camel

from cloneapp.cv.text import tidy
from cloneapp.llm.response import ANY_CASE

PRESENT = "present"  # the end date of what goes on
Topic = Literal["seeking", "availability", "remote", "contract", "pay", "visa"]
_Item = TypeVar("_Item")


def _coerce_lines(value: Any) -> str:
    text = str(value) if isinstance(value, str | int | float) and not isinstance(value, bool) else ""
    return "\n".join(filter(None, (line.strip() for line in text.splitlines())))


def _coerce_list(value: Any) -> list[Any]:
    return [item for item in (value if isinstance(value, list) else [value]) if item]


Text = Annotated[str, BeforeValidator(lambda value: tidy(_coerce_lines(value)))]
Lines = Annotated[str, BeforeValidator(_coerce_lines)]
Many = Annotated[list[_Item], BeforeValidator(_coerce_list)]


def _require_all(schema: dict[str, Any]) -> None:
    """Have a model write every field, since structured output allows only a few optional ones."""
    schema["required"] = list(schema["properties"])
    schema.pop("description", None)
    for field in schema["properties"].values():
        field.pop("default", None)
        field.pop("title", None)


class Part(BaseModel):
    """An object of the format. A missing or null field is empty, and a bare string stands for the first field."""

    model_config = ConfigDict(
        alias_generator=AliasGenerator(
            validation_alias=lambda name: AliasChoices(to_camel(name), name, name.replace("_", ""))
        ),
        json_schema_extra=_require_all,
    )

    @model_validator(mode="before")
    @classmethod
    def _coerce_object(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {next(iter(cls.model_fields)): value}
        return value if isinstance(value, dict | cls) else {}


class Location(Part):
    city: Text = ""
    region: Text = ""
    country_code: Text = ""


class Link(Part):
    url: Text = ""


class Basics(Part):
    name: Text = ""
    label: Text = ""
    summary: Lines = ""
    email: Text = ""
    url: Text = ""
    location: Location = Location()
    profiles: Many[Link] = []


class Job(Part):
    name: Text = ""  # the employer's
    position: Text = ""
    location: Text = ""
    start_date: Text = ""
    end_date: Text = ""
    summary: Lines = ""
    highlights: Many[Text] = []


class Education(Part):
    institution: Text = ""
    study_type: Text = ""
    area: Text = ""
    score: Text = ""
    start_date: Text = ""
    end_date: Text = ""
    summary: Lines = ""
    courses: Many[Text] = []


class Project(Part):
    name: Text = ""
    entity: Text = ""
    start_date: Text = ""
    end_date: Text = ""
    description: Lines = ""
    highlights: Many[Text] = []
    keywords: Many[Text] = []
    url: Text = ""


class Credit(Part):
    """A certificate, an award or a publication."""

    name: Text = ""
    issuer: Text = ""
    date: Text = ""
    summary: Lines = ""
    url: Text = ""


class Skill(Part):
    name: Text = ""
    level: Text = ""
    keywords: Many[Text] = []


class Language(Part):
    language: Text = ""
    fluency: Text = ""


class Fact(Part):
    """What the owner says on one of a recruiter's usual topics. An addition to the format."""

    text: Text = ""
    topic: Annotated[Topic, ANY_CASE] = "seeking"


class OtherSection(Part):
    """A section that the format has no list for, such as talks. An addition to the format."""

    heading: Text = ""
    items: Many[Text] = []


class Resume(Part):
    basics: Basics = Basics()
    work: Many[Job] = []
    volunteer: Many[Job] = []
    education: Many[Education] = []
    projects: Many[Project] = []
    skills: Many[Skill] = []
    languages: Many[Language] = []
    certificates: Many[Credit] = []
    awards: Many[Credit] = []
    publications: Many[Credit] = []
    interests: Many[Skill] = []
    facts: Many[Fact] = []
    sections: Many[OtherSection] = []


def merge_resumes(resumes: list[Resume]) -> Resume:
    """Join several accounts of one career. The first to give a detail wins, and an exact repeat is dropped."""
    basics: dict[str, Any] = {}
    for resume in reversed(resumes):
        basics |= resume.basics.model_dump(exclude_defaults=True)
    lists: dict[str, list[Any]] = {name: [] for name in Resume.model_fields if name != "basics"}
    for resume in resumes:
        for name, items in lists.items():
            items += [item for item in getattr(resume, name) if item not in items]
    return Resume.model_validate({"basics": basics, **lists})

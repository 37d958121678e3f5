"""The workbook's sheet of working: a row for each sample, and a column for each step."""

from collections.abc import Sequence

from openpyxl.utils import get_column_letter

from fewmark.signature.exports import formulas, link_formulas
from fewmark.signature.exports.description import Description
from fewmark.signature.exports.outcomes import Predicted
from fewmark.signature.links import Link

NAME_ROW = 2  # holds each feature's name, and each class's
PLACE_ROW = 3  # holds where the Data sheet has it
LEVEL_ROW = 3  # above a category's numbers: its level, and in the next row all that it may have

_BY_FEATURE = ("cell", "number", "value", "far", "input", "points")
_FIRST = ("has data", "total cell", "stated total", "total")


class Working:
    """Where each step is, and its formula."""

    def __init__(self, description: Description, predicted: Predicted) -> None:
        self.description = description
        self.predicted = predicted
        self.scores = [name for name in predicted.columns if name.startswith("score")]
        others = [name for name in predicted.columns if name not in self.scores]
        by_feature = [step for step in _BY_FEATURE for _ in description.terms]
        self.titles = [*_FIRST, *by_feature, "problem", *self.scores, "flag", *others]

    def column(self, step: str, term: int = 0) -> str:
        return get_column_letter(self.titles.index(step) + term + 1)

    def result(self, name: str) -> str:
        """Its column. The search starts after the features' steps, as one of them is also called value."""
        return get_column_letter(self.titles.index(name, self.titles.index("problem")) + 1)

    def span(self, step: str, row: int) -> str:
        """One step of every feature."""
        return f"{self.column(step)}{row}:{self.column(step, len(self.description.terms) - 1)}{row}"

    def measured(self, row: int) -> str:
        """The numbers that come from the assay."""
        return f"{self.column('number')}{row}:{self.column('number', self.description.n_measured - 1)}{row}"

    def sample_row(self, row: int, data_row: int) -> list[str]:
        """For a row of the Data sheet. INDEX keeps pointing at it when the user cuts or deletes cells."""
        columns = [self.column("cell", term) for term in range(len(self.description.terms))]
        cells = [f"INDEX(pasted,{data_row},{column}${PLACE_ROW})" for column in columns]
        total = f"INDEX(pasted,{data_row},{self.column('total cell')}${PLACE_ROW})"
        total = f'IF({self.column("total cell")}${PLACE_ROW}=0,"",{formulas.cell_of(total)})'
        has_data = f'IF(table_problem="",COUNTA(INDEX(pasted,{data_row},0))>0,FALSE)'
        return self.row(row, has_data, total, [formulas.cell_of(cell) for cell in cells])

    def row(self, row: int, has_data: str, total_cell: str, cells: Sequence[str]) -> list[str]:
        steps = [*self._totals(row, total_cell), *cells, *self._features(row), *self._results(row)]
        return [f"={has_data}", *(f'=IF($A{row},{step},"")' for step in steps)]

    def _totals(self, row: int, total_cell: str) -> list[str]:
        reading = self.description.reading
        if reading.unit == "other":
            return ['""'] * 3
        stated = formulas.number_of(f"{self.column('total cell')}{row}", reading)
        total = f"MAX(N({self.column('stated total')}{row}),SUM({self.measured(row)}))"
        return [total_cell, stated, total]

    def _features(self, row: int) -> list[str]:
        reading = self.description.reading
        total = f"{self.column('total')}{row}"
        by_term = []
        for place, term in enumerate(self.description.terms):
            at = {step: f"{self.column(step, place)}{row}" for step in _BY_FEATURE}
            is_weighed_later = self.description.is_ratio or bool(self.predicted.classes)
            points = formulas.points_of(term, is_weighed_later, at["input"])
            number = formulas.number_of(at["cell"], reading)
            if term.clinical and term.clinical.level is not None:
                above = f"{self.column('number', place)}$"
                number = formulas.level_of(at["cell"], f"{above}{LEVEL_ROW}", f"{above}{LEVEL_ROW + 1}")
            by_term.append(
                [
                    number,
                    formulas.value_of(term, reading, at["cell"], at["number"], total),
                    formulas.is_far(term, at["value"]),
                    formulas.input_of(term, at["value"]),
                    f'IF(ISNUMBER({at["input"]}),{points},"")',
                ]
            )
        return [formula for step in zip(*by_term, strict=True) for formula in step]

    def _results(self, row: int) -> list[str]:
        description = self.description
        problem, score, flag = (f"{self.column(step)}{row}" for step in ("problem", self.scores[0], "flag"))
        points = [f"{self.column('points', term)}{row}" for term in range(len(description.terms))]
        by_class = [link_formulas.class_score_of(one, points) for one in self.predicted.classes]
        sums = by_class or [formulas.score_of(description, points)]
        scores = [f'IF({problem}="",IFERROR({one},""),"")' for one in sums]
        if self.predicted.link:
            pairs = self._linked(self.predicted.link, row, score)
            results = [f'IF({flag}<>"","{withheld}",{formula})' for formula, withheld in pairs]
        else:
            results = [
                formulas.probability_of(description, score, flag),
                formulas.call_of(description, score, flag),
            ]
        return [self._problem(row), *scores, self._flag(row, problem, score), *results]

    def _linked(self, link: Link, row: int, score: str) -> list[tuple[str, str]]:
        """Each result's formula, and what a flagged sample has in its place."""
        if link.kind == "number":
            lines = (link.values, link.lows, link.highs)
            return [(link_formulas.read_off(link.scores, line, score), "") for line in lines]
        if link.kind == "survival":
            risks = [(link_formulas.risk_of(link, hazard, score), "") for hazard in link.hazards]
            return [(link_formulas.group_of(link, score), "undecided"), *risks]
        columns = [self.result(name) for name in self.scores]
        names, scores = (f"{columns[0]}{at}:{columns[-1]}{at}" for at in (NAME_ROW, row))
        probabilities = [
            (link_formulas.class_probability_of(link.slope, f"{column}{row}", scores), "")
            for column in columns
        ]
        return [(link_formulas.class_of(names, scores), "undecided"), *probabilities]

    def _problem(self, row: int) -> str:
        """Why a sample has no score."""
        numbers = self.span("number", row)
        cases = [self._unreadable(numbers, "not a number or a known level")]
        if self.description.reading.unit != "other":
            stated, total = (f"{self.column(step)}{row}" for step in ("stated total", "total"))
            found = formulas.total_problems(self.description, self.measured(row), stated, total)
            cases += [(condition, f'"{words}"') for condition, words in found]
        cases.append(
            self._unreadable(self.span("input", row), "the signature has no value to fill a blank with")
        )
        return formulas.first_of(cases, '""')

    def _unreadable(self, cells: str, words: str) -> tuple[str, str]:
        marks = f'--({cells}="?")'
        place = f"SUMPRODUCT(MAX({marks}*COLUMN({cells})))"
        return f"SUMPRODUCT({marks})>0", f'"{words}: "&INDEX(${NAME_ROW}:${NAME_ROW},1,{place})'

    def _flag(self, row: int, problem: str, score: str) -> str:
        reading = self.description.reading
        is_empty = f"COUNT({self.measured(row)})=0" if self.description.n_measured else "FALSE"
        if reading.unit != "other":
            is_empty = f"{self.column('total')}{row}=0"
        far = self.span("far", row)
        first_far = f"INDEX({self.span('far', NAME_ROW)},1,MATCH(1,{far},0))"
        more = f'IF(SUM({far})>1," and "&(SUM({far})-1)&" more","")'
        cases = [
            (f'{problem}<>""', problem),
            (f'{score}=""', '"the score cannot be computed"'),
            (f"OR({is_empty},COUNT({self.span('value', row)})=0)", '"nothing was measured"'),
            (f"SUM({far})>{reading.most_far}", f'"far outside the training range: "&{first_far}&{more}'),
        ]
        return formulas.first_of(cases, '""')

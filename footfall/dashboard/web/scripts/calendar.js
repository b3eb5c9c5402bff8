// Dates as days since 1970. Everything here is in UTC, so the viewer's time zone never matters.

const DAY_MS = 86_400_000;
const PERIODS = ["day", "week", "month", "year"];

const dateOf = (day) => new Date(day * DAY_MS);
const isoOf = (day) => dateOf(day).toISOString().slice(0, 10);
/** NaN for anything but a real date. */
function dayOf(iso) {
  const day = /^\d{4}-\d\d-\d\d$/.test(iso) ? Date.parse(iso) / DAY_MS : NaN;
  return !Number.isNaN(day) && isoOf(day) === iso ? day : NaN;
}

/** Monday is 0. */
const weekdayOf = (day) => (dateOf(day).getUTCDay() + 6) % 7;

const lengthOf = (range) => range.to - range.from + 1;
const isWithin = (day, range) => range.from <= day && day <= range.to;
const isSameRange = (a, b) => a.from === b.from && a.to === b.to;
const overlap = (a, b) => ({ from: Math.max(a.from, b.from), to: Math.min(a.to, b.to) });
const shifted = (range, days) => ({ from: range.from + days, to: range.to + days });

const daysOf = (range) => Array.from({ length: lengthOf(range) }, (_, i) => range.from + i);

/** The whole day, week, month or year that a day is in. */
function periodAround(day, period) {
  if (period === "day") return { from: day, to: day };
  if (period === "week") return shifted({ from: day, to: day + 6 }, -weekdayOf(day));
  const month = period === "month" ? dateOf(day).getUTCMonth() : 0;
  const startOf = (number) => dateOf(day).setUTCMonth(number, 1) / DAY_MS;
  return { from: startOf(month), to: startOf(month + (period === "month" ? 1 : 12)) - 1 };
}

/** A range cut into periods. The first and the last may be partial. */
function splitInto(range, period) {
  const parts = [];
  for (let day = range.from; day <= range.to; day = parts.at(-1).to + 1) {
    parts.push(overlap(periodAround(day, period), range));
  }
  return parts;
}

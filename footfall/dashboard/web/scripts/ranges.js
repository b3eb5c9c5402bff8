// Date ranges: the presets, the ranges beside one, and the intervals it can be drawn in.
// Presets count back from the last logged day, not from today, so an old log has them too.

const covered = () => ({ from: site.span.first, to: site.span.last });

const lastDays = (count) => () => ({ from: site.span.last - count + 1, to: site.span.last });
const latest = (period) => () =>
  overlap(periodAround(site.span.last, period), { from: -Infinity, to: site.span.last });

const PRESETS = {
  day: lastDays(1),
  // The last day that has ended. A nightly run's log ends with it, and a live one a day later.
  yesterday: () => shifted(PRESETS.day(), hoursOf(site.span.last)[1] < 24 ? -1 : 0),
  days7: lastDays(7),
  days14: lastDays(14),
  days30: lastDays(30),
  days90: lastDays(90),
  week: latest("week"),
  month: latest("month"),
  monthBefore: () => periodAround(PRESETS.month().from - 1, "month"),
  year: latest("year"),
  all: covered,
};

/** The hours of a logged day that the logs cover in full: the first, and the one after the last. */
const hoursOf = (day) => site.partialDays[day] ?? [0, 24];

/** The longest of the usual ranges that has a whole period before it to compare with. */
function openingPreset() {
  const available = site.span.last - site.span.resumed + 1;
  const comparable = ["days30", "days14", "days7"].find(
    (name) => lengthOf(PRESETS[name]()) * 2 <= available,
  );
  return comparable ?? (site.span.resumed === site.span.first ? "all" : "days14");
}

/** The calendar period that a range is, or is so far. "Last 30 days" is never a month. */
function periodOf(range, preset) {
  if (PERIODS.includes(preset)) return preset;
  if (preset?.startsWith("days")) return null;
  return PERIODS.find((period) => isSameRange(periodAround(range.from, period), range)) ?? null;
}

/** The whole range before (-1) or after (1). */
function step(range, period, direction) {
  if (!period) return shifted(range, direction * lengthOf(range));
  const whole = periodAround(range.from, period);
  return periodAround(direction < 0 ? whole.from - 1 : whole.to + 1, period);
}

/** A range without the days before and after the log, which are unknown rather than quiet. */
function knownPart(range) {
  const days = loggedDays(range);
  const from = Math.min(site.span.first, ...days.slice(0, 1));
  return overlap(range, { from, to: Math.max(site.span.last, ...days.slice(-1)) });
}

/** For each interval of the trend, the fewest and the most days that it suits. */
const GRAINS = {
  hour: [1, 31],
  day: [1, 1100],
  week: [8, 7700],
  month: [32, 33_000],
  year: [732, Infinity],
};

function grainsFor(range, hasHours) {
  const days = lengthOf(range);
  const suits = (grain) => GRAINS[grain][0] <= days && days <= GRAINS[grain][1];
  return Object.keys(GRAINS).filter((grain) => suits(grain) && (hasHours || grain !== "hour"));
}

function usualGrain(range) {
  const longest = { hour: 3, day: 120, week: 550, month: 3700, year: Infinity };
  return Object.keys(longest).find((grain) => lengthOf(range) <= longest[grain]);
}

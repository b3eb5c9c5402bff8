// Fair comparisons. Each day has a partner a fixed number of days earlier, and counts only if the
// logs cover both in full. So a missing or unfinished day never looks like a rise or a fall.

/** For each kind of comparison, the earlier range. */
const EARLIER = {
  previous: (range, period) => step(range, period, -1),
  weekdays: (range) => shifted(range, -7 * Math.ceil(lengthOf(range) / 7)),
  year(range, period) {
    // A month or year goes by the date. Anything else goes by the weekday, 52 weeks before.
    const isByDate = ["month", "year"].includes(period);
    return isByDate ? periodAround(range.from - 360, period) : shifted(range, -364);
  },
};

function earlierSpan(span, shift) {
  const skipped = span.skipped?.map((day) => day - shift);
  return { ...span, ...shifted(span, -shift), skipped };
}

/**
 * Null if comparing is off, and {} if the logs allow no fair comparison. Otherwise the spans `now`
 * and `before`, the `shift` between them, the `days` that count, and whether those are the whole
 * of the range.
 */
function comparison() {
  if (state.compare === "off") return null;
  const range = chosenRange();
  const earlier = EARLIER[state.compare](range, periodOf(range, state.preset));
  const shift = range.from - earlier.from;
  const partners = new Set(loggedDays(earlier));
  const isWhole = (day) => !(day in site.partialDays);

  const logged = loggedDays(range);
  const paired = logged.filter((day) => partners.has(day - shift));
  let days = paired.filter((day) => isWhole(day) && isWhole(day - shift));
  let hours;
  if (logged.length === 1 && paired.length === 1 && days.length === 0) {
    const [own, partner] = [hoursOf(paired[0]), hoursOf(paired[0] - shift)];
    hours = [Math.max(own[0], partner[0]), Math.min(own[1], partner[1])];
    if (hours[0] < hours[1]) days = paired;
  }
  // A change on a few of its days would say little of the figure that it stands under.
  if (days.length === 0 || days.length * 2 < logged.filter(isWhole).length) return {};

  const bounds = { from: days[0], to: days.at(-1) };
  const counted = new Set(days);
  const now = { ...bounds, hours, skipped: daysOf(bounds).filter((day) => !counted.has(day)) };
  const isAll = days.length === logged.length && !hours;
  return { now, before: earlierSpan(now, shift), shift, days: counted, isAll };
}

/** What is compared with what, where that is not the whole range. */
function comparisonNote(compared) {
  if (!compared || compared.isAll) return null;
  if (!compared.now) return t("nothingToCompare");
  const { now, before } = compared;
  if (now.hours)
    return t("comparesHours", { from: asHour(now.hours[0]), to: asHour(now.hours[1]) });
  const ranges = { now: asRange(now), before: asRange(before), count: now.skipped.length };
  return t(now.skipped.length ? "comparesSomeDays" : "comparesDays", ranges);
}

// How each figure is written. They have the names that the query model gives them.

const counted = (format = asCount) => ({ format, isCount: true });

const MEASURES = {
  pv: counted(),
  uv: counted(),
  ips: counted(),
  new_visitors: counted(),
  sessions: counted(),
  bounce_rate: { format: asPercent, better: "less" },
  avg_duration_s: { format: asDuration },
  depth: { format: asDecimal },
  conversions: counted(),
  conversion_rate: { format: asPercent },
  entries: counted(),
  exits: counted(),
  time_on_page_s: { format: asDuration },
  timed_views: counted(),
  requests: { ...counted(), better: "neither" },
  visitors: { ...counted(), better: "neither" },
  downloads: counted(),
  bytes: { ...counted(asBytes), better: "neither" },
  p50_ms: { format: asMillis, better: "less" },
  p95_ms: { format: asMillis, better: "less" },
  p99_ms: { format: asMillis, better: "less" },
  share: { format: asPercent },
  average_pv: { format: asDecimal },
};

const isOfAGoal = (measure) => measure.startsWith("conversion");

/** A row that some day's top list left out has at least this many. */
function written(measure, row) {
  const { format, isCount } = MEASURES[measure];
  return (row.slack && isCount && row[measure] != null ? "≥ " : "") + format(row[measure]);
}

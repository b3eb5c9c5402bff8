// The ranked lists: what each asks, how it names its rows, and what it needs from the log.
//
//   by        dimensions. The first names a row, and `unnamed` is the word if it has no value
//   columns   measures for the full table. The first ranks the rows, the first two are in the panel
//   report    counts only the rows of that report, and `where` narrows them further
//   detail    a quieter second label
//   picks     the filters that a click on a row adds. By default, its first dimension's value
//   converts  with goals, each row's conversions stand beside it
//   needs     columns of `events`, of which the log must fill one
//   optional  its tab is left out when the log cannot fill it

const TRAFFIC = ["pv", "share", "uv"];
const SEGMENT_COLUMNS = [...TRAFFIC, "ips", "sessions", "bounce_rate", "avg_duration_s"];
const OUTCOMES = ["sessions", "bounce_rate", "share", "pv", "uv"];

const GEO = ["country", "province"];
const REFERRER = ["referrer"];
const AGENT = ["user_agent"];
const TAGS = ["utm_campaign", "utm_source", "utm_medium"];

const nameOf = (dimension) => (row) => valueName(dimension, row[dimension], row);
const valuesOf =
  (...dimensions) =>
  (row) =>
    dimensions.map((each) => equals(each, row[each]));
const isKnown = (dimension) => ({ dimension, operator: "!=", value: "" });

const traffic = (dimension, options) => ({ by: [dimension], columns: TRAFFIC, ...options });
const segments = (dimension, options) =>
  traffic(dimension, { columns: SEGMENT_COLUMNS, converts: true, ...options });
const outcomes = (dimension, options) =>
  traffic(dimension, { columns: OUTCOMES, converts: true, ...options });

/** A row's host is worth showing, and filtering by, only where there are several. */
function onHosts(key, columns, filterBy, options) {
  const hasHosts = (rows) => rows.some((row) => row.host !== rows[0].host);
  return {
    by: [key, "host"],
    columns,
    detail: (row, rows) => hasHosts(rows.slice(0, 50)) && row.host,
    picks: (row) => [equals(filterBy, row[key]), ...(row.detail ? valuesOf("host")(row) : [])],
    needs: ["path"],
    ...options,
  };
}

const goalsBy = (dimension, options) => ({
  by: [dimension],
  columns: ["conversions", "conversion_rate", "sessions"],
  needsGoals: true,
  optional: dimension !== "goal",
  ...options,
});

const searches = (operator, dimension, options) => ({
  by: ["term", "engine"],
  report: "search_terms",
  where: [{ dimension: "engine", operator, value: "on-site" }],
  columns: TRAFFIC,
  picks: (row) =>
    row.term ? [equals(dimension, row.term)] : [equals("referrer_name", row.engine)],
  ...options,
});

const pickProvince = (row) => row.china_province && [equals("province", row.china_province)];
const IN_CHINA = {
  needs: GEO,
  unnamed: "elsewhere",
  picks: (row) => pickProvince(row) ?? [equals("china_province", null)],
};

const LISTS = {
  pages: onHosts("page", ["pv", "time_on_page_s", "share", "uv"], "page"),
  entryPages: onHosts("page", ["entries", "share"], "first_page"),
  exitPages: onHosts("page", ["exits", "share"], "last_page"),
  topics: traffic("page_id", { needs: ["page_id"], unnamed: "noTopic" }),
  groups: traffic("page_group", { needs: ["page_group"], unnamed: "noGroup", optional: true }),
  hosts: traffic("host", { needs: ["host"] }),

  channels: segments("channel", { needs: [...REFERRER, ...TAGS] }),
  sources: outcomes("source", {
    by: ["source", "channel"],
    name: (row) => nameOf("source")(row) ?? nameOf("channel")(row),
    detail: (row) => row.source && nameOf("channel")(row),
    picks: (row) => valuesOf(row.source ? "source" : "channel")(row),
    needs: [...REFERRER, "utm_source"],
  }),
  referrers: traffic("referrer_host", { converts: true, needs: REFERRER, unnamed: "noReferrer" }),
  campaigns: outcomes("utm_campaign", { needs: TAGS, unnamed: "untagged" }),
  media: outcomes("utm_medium", { needs: ["utm_medium"], unnamed: "untagged", optional: true }),
  searchTerms: searches("!=", "search_term", {
    detail: nameOf("engine"),
    needs: [...REFERRER, "search_term"],
    unnamed: "notProvided",
  }),
  siteSearch: searches("=", "site_search", { needs: ["site_search"], optional: true }),

  provinces: segments("china_province", IN_CHINA),
  countries: traffic("country", { needs: GEO }),
  cities: traffic("city", {
    by: ["city", "province", "country"],
    where: [isKnown("city")],
    detail: (row) =>
      row.city !== row.province && (nameOf("province")(row) ?? nameOf("country")(row)),
    picks: valuesOf("city", "province"),
    needs: GEO,
  }),
  regions: traffic("province", {
    by: ["province", "country"],
    where: [isKnown("province")],
    detail: nameOf("country"),
    needs: GEO,
  }),

  devices: segments("device", { needs: AGENT }),
  browsers: traffic("browser", { needs: AGENT }),
  systems: traffic("os", { needs: AGENT }),

  networks: traffic("network", { needs: ["network"] }),
  networkTypes: traffic("network_type", { needs: ["network"], optional: true }),

  goals: goalsBy("goal", { rowsOverlap: true }),
  goalsByChannel: goalsBy("channel", { needs: REFERRER }),
  goalsByDevice: goalsBy("device", { needs: AGENT }),
  goalsByProvince: goalsBy("china_province", IN_CHINA),

  downloads: onHosts("path", ["downloads", "bytes", "requests"], "path", {
    report: "downloads",
    picks: (row) => [equals("path", row.path), equals("resource", "download")],
  }),
  brokenLinks: {
    by: ["path", "referrer"],
    report: "broken_links",
    columns: ["requests", "share", "visitors"],
    detail: (row) =>
      row.referrer
        ? t("linkedFrom", { page: row.referrer.replace(/^https?:\/\//, "") })
        : t("noLink"),
    picks: (row) => [equals("path", row.path), equals("client", "person")],
    note: () => t("brokenLinksExplained"),
    needs: ["status"],
  },
  errors: {
    by: ["path", "status"],
    report: "errors",
    columns: ["requests", "share"],
    detail: nameOf("status"),
    picks: valuesOf("path", "status"),
    note: () => t("errorsExplained"),
    needs: ["status"],
    unnamed: "noPath",
  },
  bots: {
    by: ["bot", "category", "reason"],
    report: "bots",
    columns: ["requests", "bytes", "share"],
    detail: (row) => nameOf(row.category === "disguised" ? "reason" : "category")(row),
    picks: (row) => valuesOf(row.category === "disguised" ? "reason" : "bot")(row),
    needs: AGENT,
  },
  latency: {
    by: ["path"],
    report: "latency",
    columns: ["p95_ms", "requests", "p50_ms", "p99_ms"],
    note: () => !source.isServer && loggedDays(chosenRange()).length > 1 && t("meanPercentiles"),
    needs: ["duration_ms"],
    unnamed: "noPath",
  },
  statuses: {
    by: ["status", "kind"],
    columns: ["requests", "share", "bytes"],
    detail: nameOf("kind"),
    picks: valuesOf("status", "kind"),
    needs: ["status"],
  },
};

/** Why the log cannot fill a list, or null if it can. */
function obstacle({ needs, needsGoals }) {
  if (needsGoals && !site.goals.length) return t("noGoals");
  if (!needs || needs.some(isFilled)) return null;
  return wordFor("lacks", needs[0]).replace("{parameter}", () => site.topicParameter);
}

/** A panel has room for `width` columns, of which a conversion rate takes the last. */
function columnsOf(list, width) {
  const hasRequests = list.by.every((key) => own(site.dimensions, key)?.includes("events"));
  if (countsRequests() && hasRequests && list.columns[0] === "pv") {
    return ["requests", "share", "visitors", "bytes"].slice(0, width);
  }
  if (!list.converts || site.goals.length === 0) return list.columns.slice(0, width);
  if (width) return [...list.columns.slice(0, width - 1), "conversion_rate"];
  return [...list.columns, "conversions", "conversion_rate"];
}

/** What to look for: the text, the stored values that it names, or the parts of a pasted URL. */
function searchesFor(text, by) {
  const typed = text.trim().toLowerCase();
  const url = /^https?:\/\//.test(typed) && URL.canParse(typed) && new URL(text.trim());
  if (url && !by.some((key) => ["page", "path"].includes(key))) {
    return [url.hostname.replace(/^www\./, "")];
  }
  if (url) {
    const addressing = site.pageParameters.map((name) => name.toLowerCase());
    const parameters = [...url.searchParams].filter(([name]) =>
      addressing.includes(name.toLowerCase()),
    );
    const query = by.includes("page") ? parameters.map((pair) => pair.join("=")) : [];
    const path = url.pathname.replace(/(%[0-9a-f]{2})+/gi, decodeIfUtf8);
    return unique([path, url.pathname]).map((each) => [each, ...query].join(" "));
  }
  const isMeant = (value) => valueName(by[0], value).toLowerCase().includes(typed);
  return typed ? [typed, ...namedValues(by[0]).filter(isMeant)] : [];
}

function decodeIfUtf8(escapes) {
  try {
    return decodeURIComponent(escapes);
  } catch {
    return escapes;
  }
}

/** A list's rows, named and ranked. A panel asks only for as many columns as it shows. */
async function listTable(id, { width, search = "", sort, limit }, signal) {
  const list = LISTS[id];
  const { by, report, where } = list;
  const wanted = columnsOf(list, width);
  const [first] = wanted;
  const asked = wanted.filter((column) => column !== "share");
  const bases = asked.map((measure) => site.measures[measure].base).filter(Boolean);
  const sortedBy = sort?.replace(/^-/, "");
  const order = [...asked, by[0]].includes(sortedBy) ? sort : `-${first}`;
  const answer = await ask(
    {
      measures: unique([
        ...asked,
        ...bases,
        ...(width ? [] : asked.flatMap((each) => site.measures[each].parts)),
      ]),
      goal: asked.some(isOfAGoal) && by[0] !== "goal" ? chosenGoal() : undefined,
      search: searchesFor(search, by),
      sort: order,
      ...{ by, report, where, limit },
    },
    signal,
  );

  const { rows, totals, rest, lacks, isCut } = answer;
  for (const row of rows) {
    const name = (list.name ?? nameOf(by[0]))(row);
    row.isUnnamed = name == null;
    row.label = name ?? t(list.unnamed ?? "unknown");
    row.detail = list.detail?.(row, rows) || null;
    const picks = (list.picks ?? valuesOf(by[0]))(row);
    row.picks = picks.every((filter) => source.canFilterBy(filter.dimension)) ? picks : null;
  }
  const isWhole = rows.length === answer.count && !search;
  if (rest && isWhole) rows.push({ ...rest, isUnnamed: true, isRest: true, label: t("other") });
  const total = { ...totals, label: t("total") };
  for (const measure of asked) {
    const [part, whole] = site.measures[measure].parts;
    if (part) total[measure] = ratio(totals[part], totals[whole]);
  }
  for (const row of [...rows, total]) row.share = ratio(row[first], totals[first]);

  const missing = wanted.filter((column) => lacks.includes(column));
  const ranked = order.replace(/^-/, "");
  return {
    id,
    title: wordFor("lists", id),
    heading: wordFor("headings", id),
    goal: by[0] !== "goal" && chosenGoal(),
    keys: by,
    columns: wanted.filter((column) => !lacks.includes(column)),
    rows,
    count: answer.count,
    sort: order,
    total: !search && !list.rowsOverlap && total,
    note: sentences(
      list.note?.(),
      site.measures[ranked]?.base && t("noisyLast", { count: site.fewestForARate }),
      rows.some((row) => row.slack) && t("atLeast"),
      !width && isCut && t("otherExplained"),
      !width &&
        missing.length > 0 &&
        t("columnsNeedServer", {
          names: missing.map((each) => wordFor("measures", each)).join(t("comma")),
        }),
    ),
  };
}

// The page's two languages: its words, and how it writes numbers, dates and names.

const LOCALES = { en: "en-GB", zh: "zh-CN" };
const NONE = "–";

const WORDS = JSON.parse(byId("words").textContent);

let language;
let formats;

function speak(chosen) {
  language = chosen;
  const locale = LOCALES[language];
  const dates = (options) => new Intl.DateTimeFormat(locale, { timeZone: "UTC", ...options });
  const month = language === "zh" ? "long" : "short";
  formats = {
    count: new Intl.NumberFormat(locale, { maximumFractionDigits: 0 }),
    compact: new Intl.NumberFormat(language, { notation: "compact", maximumSignificantDigits: 3 }),
    date: dates({ year: "numeric", month, day: "numeric" }),
    monthDay: dates({ month, day: "numeric" }),
    yearMonth: dates({ year: "numeric", month }),
    year: dates({ year: "numeric" }),
    weekday: dates({ weekday: "short" }),
    region: new Intl.DisplayNames(locale, { type: "region" }),
  };
  document.documentElement.lang = language === "zh" ? "zh-CN" : "en";
}

/** A phrase, with its {blanks} filled in. */
function t(key, blanks = {}) {
  return WORDS[language][key].replace(/\{(\w+)\}/g, (_, name) => blanks[name]);
}

/** The word for a stored value, such as a channel; the value itself if there is none. */
const wordFor = (group, value) => own(WORDS[language][group], value) ?? value;

const sentences = (...parts) =>
  parts
    .flat()
    .filter(Boolean)
    .join(language === "zh" ? "" : " ");

const joined = (...parts) => parts.filter(Boolean).join(" · ");

const orNone = (format) => (value) => (value == null ? NONE : format(value));
const asCount = orNone((count) => formats.count.format(count));
const asSigned = (count) => `${count < 0 ? "−" : "+"}${asCount(Math.abs(count))}`;
const asDecimal = orNone((number) => number.toFixed(2));
const asMillis = orNone((ms) => `${ms < 10 ? ms.toFixed(1) : asCount(ms)} ms`);
const asPercent = orNone((share) =>
  share > 0 && share < 0.0005 ? "<0.1%" : `${(share * 100).toFixed(1)}%`,
);

const asDuration = orNone((seconds) => {
  const whole = Math.round(seconds);
  const [h, m, s] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60, whole % 60];
  return t(h ? "hoursMinutes" : m ? "minutesSeconds" : "seconds", { h, m, s });
});

const asBytes = orNone((bytes) => {
  const power = Math.max(0, Math.min(5, Math.floor(Math.log10(bytes || 1) / 3)));
  const unit = ["B", "kB", "MB", "GB", "TB", "PB"][power];
  return `${(bytes / 1000 ** power).toFixed(power ? 1 : 0)} ${unit}`;
});

const asDate = (day, format = "date") => formats[format].format(dateOf(day));
const asHour = (hour) => `${String(hour).padStart(2, "0")}:00`;

function asRange({ from, to }) {
  if (from === to) return asDate(from);
  if (asDate(from, "year") !== asDate(to, "year")) return `${asDate(from)} – ${asDate(to)}`;
  // The year is said once: first in Chinese, last in English.
  const [start, end] = language === "zh" ? ["date", "monthDay"] : ["monthDay", "date"];
  return `${asDate(from, start)} – ${asDate(to, end)}`;
}

const provinceName = (name) => (language === "zh" && divisionNamed(name)?.chinese) || name;

function cityName(city, province) {
  if (city === province) return provinceName(province);
  return (language === "zh" && own(site.chineseCities, `${province}/${city}`)) || city;
}

function countryName(code) {
  // Hong Kong, Macao and Taiwan have codes of their own, so CN counts only the mainland. Browsers
  // differ in what they call the three, and the plain name is the same for every reader.
  if (code === "CN") return t("mainland");
  const name = own({ HK: "Hong Kong", MO: "Macao", TW: "Taiwan" }, code);
  if (name) return provinceName(name);
  return /^[A-Z]{2}$/.test(code) ? formats.region.of(code) : code;
}

/** The dimensions whose values have words of their own, and where those are. */
const VOCABULARIES = {
  channel: "channelNames",
  device: "deviceNames",
  kind: "kindNames",
  client: "clientNames",
  resource: "resourceNames",
  reason: "reasonNames",
  category: "botNames",
  bot_category: "botNames",
  bot: "botAliases",
  engine: "engineNames",
  source: "engineNames",
  network: "networkNames",
  network_type: "networkTypeNames",
};

/** What a dimension's value is called. A city's name needs the row, for its province. */
function valueName(dimension, value, row = {}) {
  if (value == null) return null;
  if (dimension === "country") return countryName(value);
  if (dimension === "city") return cityName(value, row.province ?? provinceOfCity(value));
  if (["province", "china_province"].includes(dimension)) return provinceName(value);
  return own(VOCABULARIES, dimension) ? wordFor(VOCABULARIES[dimension], value) : String(value);
}

const chineseCities = () => Object.keys(site.chineseCities).map((key) => key.split("/"));

function provinceOfCity(name) {
  return chineseCities().find(([, city]) => city === name)?.[0] ?? name;
}

/** The stored values of a dimension that may be shown under another name. */
function namedValues(dimension) {
  const letters = [..."ABCDEFGHIJKLMNOPQRSTUVWXYZ"];
  const provinces = site.divisions.map((division) => division.name);
  if (dimension === "country") return letters.flatMap((a) => letters.map((b) => a + b));
  if (dimension === "city") return [...provinces, ...chineseCities().map(([, city]) => city)];
  if (["province", "china_province"].includes(dimension)) return provinces;
  return Object.keys(WORDS[language][own(VOCABULARIES, dimension)] ?? {});
}

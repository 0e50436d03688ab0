// Numbers as people read them. A missing one is a dash.

const NONE = "–";

/** @param {Intl.NumberFormatOptions} options */
function formatter(options) {
  const { format } = new Intl.NumberFormat("en-US", options);
  /** @param {Figure | undefined} value */
  return (value) => {
    if (value == null) return NONE;
    const exact = typeof value === "string" && /^-?\d+$/.test(value);
    return format(exact ? BigInt(value) : Number(value)).replace(/-/g, "−").replace("E", "e");
  };
}

export const whole = formatter({ maximumFractionDigits: 0 });
export const tenths = formatter({ minimumFractionDigits: 1, maximumFractionDigits: 1 });
export const share = formatter({ minimumFractionDigits: 4, maximumFractionDigits: 4 });
export const percent = formatter({ style: "percent", maximumFractionDigits: 1 });
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const rough = formatter({ maximumSignificantDigits: 3 });
const significant = formatter({ maximumSignificantDigits: 5 });
const scientific = formatter({ notation: "scientific", maximumSignificantDigits: 4 });

/** @param {Figure | undefined} value */
export function number(value) {
  const size = Math.abs(Number(value));
  if (size >= 1e13 || (size > 0 && size < 1e-4)) return scientific(value);
  return size >= 1e5 ? whole(value) : significant(value);
}

/** @param {number | null} p */
export const pValue = (p) => (p != null && p < 1e-4 ? "< 0.0001" : share(p));

/** @param {number} seconds */
export const duration = (seconds) =>
  seconds < 1 ? `${rough(seconds * 1000)} ms` : `${rough(seconds)} s`;

/** @param {number | null} count */
export function bytes(count) {
  if (count == null) return NONE;
  return count < 2 ** 20 ? `${rough(count / 2 ** 10)} kB` : `${rough(count / 2 ** 20)} MB`;
}

/** @param {number | null} seconds */
export function ago(seconds) {
  if (seconds == null) return NONE;
  /** @type {[Intl.RelativeTimeFormatUnit, number][]} */
  const units = [["day", 86400], ["hour", 3600], ["minute", 60]];
  const unit = units.find(([, length]) => seconds >= length);
  if (!unit) return "just now";
  return new Intl.RelativeTimeFormat("en").format(-Math.floor(seconds / unit[1]), unit[0]);
}

/**
 * @param {Figure} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${whole(count)} ${noun}${count === 1 ? "" : "s"}`;

/** Each list goes from the particular to the general, since Edge also calls itself Chrome, and Android calls itself Linux. */
const BROWSERS = { Edge: /Edg/, Firefox: /Firefox|FxiOS/, Chrome: /Chrome|CriOS/, Safari: /Safari/ };
const SYSTEMS = { Android: /Android/, iOS: /iPhone|iPad/, Windows: /Windows/, macOS: /Macintosh/, Linux: /Linux/ };

const firstOf = (names: Record<string, RegExp>): string | undefined =>
  Object.keys(names).find((name) => names[name]!.test(navigator.userAgent));

/** Every sign-in in the console sends this, so that its session is named after the browser. */
export const asSession = {
  session: true,
  device: [firstOf(BROWSERS) ?? 'a browser', firstOf(SYSTEMS)].filter(Boolean).join(' on '),
};

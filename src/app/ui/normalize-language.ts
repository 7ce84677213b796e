/**
 * On a system with no locale, WebKitGTK reports the language `C`, which is not a valid language tag. uPlot passes it to
 * `Intl.NumberFormat` when it loads, and the `RangeError` would leave the page blank. Import this module before uPlot.
 */
try {
  Intl.getCanonicalLocales(navigator.language);
} catch {
  Object.defineProperty(navigator, 'language', { value: 'en' });
}

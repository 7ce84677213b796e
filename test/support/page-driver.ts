/** The one way for tests, benchmarks and the soak to reach into the application. `in-page-driver.ts` has the methods. */
import { fileURLToPath } from 'node:url';
import * as v from 'valibot';
import { createInPageDriver, type InPageDriver } from './in-page-driver';

/** A Playwright page, a Puppeteer page or a DevTools session. */
export interface EvaluationTarget {
  evaluate(expression: string): Promise<unknown>;
}

/** Arguments and results cross as JSON, so a method that takes a listener or a typed array needs `evaluate`. */
export type PageDriver = {
  [Name in keyof InPageDriver]: (
    ...args: Parameters<InPageDriver[Name]>
  ) => Promise<Awaited<ReturnType<InPageDriver[Name]>>>;
} & {
  /** Runs `callback` in the page, with the in-page driver and `args`. It must not reference outer variables. */
  evaluate<Args extends unknown[], Result>(
    callback: (driver: InPageDriver, ...args: Args) => Result,
    ...args: Args
  ): Promise<Awaited<Result>>;
};

export interface DriverPanelType {
  id: string;
  usesSignals: boolean;
  hasEditor: boolean;
  hasDefaultSettings: boolean;
}

/** tsx wraps each named function in a call to its `__name` helper, which the page lacks. */
const toExpression = (callback: (...args: never[]) => unknown): string =>
  `((__name) => ${callback})((target) => target)`;

/** Evaluates to the in-page driver, and defines it as the global `pageDriver`. It also serves as an init script. */
export const PAGE_DRIVER_SCRIPT = `(globalThis.pageDriver ??= ${toExpression(createInPageDriver)}())`;

/** The driver needs no setup in the page, and remains valid across navigations. */
export function createPageDriver(target: EvaluationTarget): PageDriver {
  async function evaluateCall(call: string): Promise<unknown> {
    // Playwright transfers a long array much faster as text.
    const json = await target.evaluate(`Promise.resolve(${call}).then(JSON.stringify)`);
    return typeof json === 'string' ? JSON.parse(json) : undefined;
  }
  const formatArguments = (args: unknown[]): string =>
    args.map((argument) => JSON.stringify(argument) ?? 'undefined').join();
  // Creating the in-page driver does not access the page, so Node can list its methods.
  const methods = Object.keys(createInPageDriver()).map((name) => [
    name,
    (...args: unknown[]) => evaluateCall(`${PAGE_DRIVER_SCRIPT}.${name}(${formatArguments(args)})`),
  ]);
  return {
    ...Object.fromEntries(methods),
    evaluate: (callback: () => unknown, ...args: unknown[]) =>
      evaluateCall(`${toExpression(callback)}(${PAGE_DRIVER_SCRIPT}, ${formatArguments(args)})`),
  };
}

/** Loads the application's panel registry in Node. */
export async function loadPanelTypes(): Promise<DriverPanelType[]> {
  const { runnerImport } = await import('vite');
  const registryPath = fileURLToPath(new URL('../../src/app/feature-list.ts', import.meta.url));
  const { module: registry } = await runnerImport<typeof import('../../src/app/feature-list')>(registryPath, {
    plugins: [
      // The registry imports style sheets, which Node cannot load.
      {
        name: 'stub-styles',
        enforce: 'pre',
        resolveId: (id) => (id.endsWith('.css') ? '\0styles' : null),
        load: (id) => (id === '\0styles' ? '' : null),
      },
    ],
  });
  return registry.FEATURES.flatMap(({ panels }) => panels ?? []).map((definition) => ({
    id: definition.id,
    usesSignals: !definition.needsNoSignals,
    hasEditor: Boolean(definition.Editor),
    hasDefaultSettings: v.safeParse(definition.settings, {}).success,
  }));
}

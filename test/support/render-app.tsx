/** Renders the whole app for component tests, with its real services and features over a fake data source. */
import { act, cleanup, configure, render, screen, within } from '@testing-library/react';
import userEvent from '@testing-library/user-event';
import { expect, onTestFinished, vi } from 'vitest';
import { startAnalysisOnDemand } from '../../src/app/analysis-runner/start';
import { createCommandRegistry, provideCommandRegistry } from '../../src/app/commands/command-registry';
import { ExtensionRegistry, provideExtensions } from '../../src/app/extension-api/feature';
import { FEATURES } from '../../src/app/feature-list';
import { readStoredTheme } from '../../src/app/features/theme';
import { createNotificationStore, provideNotifications } from '../../src/app/notifications/notification-store';
import { provideFrameLoop } from '../../src/app/rendering/frame-loop';
import { startFrameLoop } from '../../src/app/rendering/start-frame-loop';
import { createSignalStyles, provideSignalStyles } from '../../src/app/rendering/traces/signal-styles';
import type { DataSource } from '../../src/app/session/data-source';
import { Session } from '../../src/app/session/session';
import { provideSessions, SessionManager } from '../../src/app/session/session-manager';
import { parseUrlParams, provideUrlParams } from '../../src/app/session/url-params';
import { App } from '../../src/app/shell/app';
import { provideLiveSource } from '../../src/app/sources/live/live-source';
import { resolveToken } from '../../src/app/sources/live/token';
import type { TeamClient } from '../../src/app/storage/team-client';
import { createDialogStore, provideDialogs } from '../../src/app/ui/dialog-store';
import { createDisplayStore, provideDisplay } from '../../src/app/ui/display-store';
import { Emitter } from '../../src/app/ui/emitter';
import { applyProviders } from '../../src/app/ui/service-context';
import { createLayout, createPage, createPanel } from '../../src/app/workspace/edits';
import type { Layout, Panel } from '../../src/app/workspace/schema';
import { createWorkspace, provideWorkspace } from '../../src/app/workspace/workspace';
import { createColumns } from '../../src/series/columns';
import type { Span } from '../../src/time/span';

/** The fake source's clock, which does not advance. */
export const NOW_US = 1_800_000_000_000_000;
const HISTORY_S = 20;
const SAMPLE_RATE_HZ = 10;

// Dialogs and the analysis engine load on demand, and their first import is slow on a busy machine.
configure({ asyncUtilTimeout: 20_000 });

/** By signal name, the value at `timeS`, which runs from `-HISTORY_S` to 0. */
type SignalFunctions = Record<string, (timeS: number) => number>;

/** A live source with no connection. It also has the members of `LiveSource` that features use when they start. */
class FakeDataSource implements DataSource {
  readonly isLive = true;
  readonly statuses = new Emitter();

  constructor(
    readonly name: string,
    readonly token: string | undefined,
  ) {}

  nowUs(): number {
    return NOW_US;
  }

  getAvailableRange(): Span {
    return { fromUs: NOW_US - HISTORY_S * 1e6, toUs: NOW_US };
  }

  async refreshCatalogue(): Promise<void> {}
}

function mergeSignals(session: Session, vehicle: string, signals: SignalFunctions): void {
  const timesS = Array.from(
    { length: HISTORY_S * SAMPLE_RATE_HZ + 1 },
    (_, index) => index / SAMPLE_RATE_HZ - HISTORY_S,
  );
  const timesUs = timesS.map((timeS) => NOW_US + Math.round(timeS * 1e6));
  session.merge({
    vehicle,
    clock: { offsetUs: 0, segments: [] },
    signals: Object.entries(signals).map(([name, getValue]) => ({
      name,
      columns: createColumns(timesUs, timesS.map(getValue)),
    })),
  });
}

/** happy-dom has no canvas. Every method of this context does nothing and returns the context. */
function stubCanvas(): void {
  const context = new Proxy({}, { get: (_target, key) => (key === 'width' ? 0 : () => context), set: () => true });
  vi.spyOn(HTMLCanvasElement.prototype, 'getContext').mockReturnValue(context);
}

/** happy-dom has no Web Audio. This context never resumes, as in a browser that blocks sound. */
class BlockedAudioContext {
  resume(): Promise<void> {
    return new Promise(() => undefined);
  }

  async close(): Promise<void> {}
}

interface AppOptions {
  /** The query string of the page's URL. */
  query?: string;
  /** The signals that every followed vehicle has. */
  signals?: SignalFunctions;
  /** The panels of the only page. The first is active. */
  panels?: (Pick<Panel, 'kind' | 'signals'> & Partial<Panel>)[];
  layout?: Partial<Layout>;
  /** The client of a page that a relay served. */
  team?: TeamClient;
}

/** Composes the app as main.tsx does. It is unmounted, and web storage is cleared, when the test ends. */
export function renderApp({ query = 'vehicle=kestrel', signals = {}, panels = [], layout, team }: AppOptions = {}) {
  const setTimeoutSpy = vi.spyOn(globalThis, 'setTimeout');
  stubCanvas();
  vi.stubGlobal('AudioContext', BlockedAudioContext);
  history.replaceState(null, '', `/?${query}`);
  const urlParams = parseUrlParams(new URL(location.href));
  const liveSource = new FakeDataSource(urlParams.server, resolveToken(urlParams.server));
  const session = new Session(urlParams.windowUs, () => liveSource);
  session.vehicleSelection.setState({ vehicles: urlParams.vehicles });
  for (const vehicle of urlParams.vehicles) mergeSignals(session, vehicle, signals);

  const sessions = new SessionManager(session);
  const workspace = createWorkspace(createLayout([createPage('Overview')]));
  const notifications = createNotificationStore();
  const commandRegistry = createCommandRegistry();
  const signalStyles = createSignalStyles(sessions, workspace);
  const dialogs = createDialogStore();
  const display = createDisplayStore({ theme: readStoredTheme() ?? 'dark', isKiosk: urlParams.isKiosk });
  const frameLoop = startFrameLoop(sessions, display);
  const extensions = new ExtensionRegistry(FEATURES);
  const services = {
    urlParams,
    sessions,
    liveSource,
    workspace,
    notifications,
    dialogs,
    display,
    frameLoop,
    extensions,
    team,
  };
  const providers = [
    provideUrlParams(urlParams),
    provideSessions(sessions),
    provideLiveSource(liveSource),
    provideWorkspace(workspace),
    provideNotifications(notifications),
    provideCommandRegistry(commandRegistry),
    provideDialogs(dialogs),
    provideDisplay(display),
    provideSignalStyles(signalStyles),
    provideFrameLoop(frameLoop),
    provideExtensions(extensions),
    ...FEATURES.flatMap((feature) => feature.start?.(services) ?? []),
  ];
  startAnalysisOnDemand(sessions, workspace, notifications, team);

  const page = createPage(
    'Race',
    panels.map((panel) => createPanel(panel.kind, panel.signals, panel)),
  );
  workspace.edit(() => ({ ...createLayout([page]), ...layout }));
  workspace.setState({ pageId: page.id, activePanelId: page.panels[0]?.id });
  const tickTimer = setInterval(() => session.ticks.emit(), 50);
  render(applyProviders(providers, <App />));
  onTestFinished(async () => {
    clearInterval(tickTimer);
    cleanup();
    for (const shown of sessions.listShown()) shown.close();
    session.close();
    await vi.dynamicImportSettled();
    // Services last as long as a page and cannot be stopped, so their timers would fire after the DOM is removed.
    for (const { value: timer } of setTimeoutSpy.mock.results) clearTimeout(timer);
    vi.restoreAllMocks();
    localStorage.clear();
    sessionStorage.clear();
  });
  return { ...services, session, commandRegistry, signalStyles, getLayout: () => workspace.getState().layout };
}

export type RenderedApp = ReturnType<typeof renderApp>;

/** Returns the queries of the dialog titled `title`, once it is open. */
export async function findDialog(title: string) {
  return within(await screen.findByRole('dialog', { name: title }));
}

/** Runs the registered command `label`, and returns the queries of the dialog that it opens. */
export function openDialog({ commandRegistry }: RenderedApp, label: string, title = label) {
  const command = commandRegistry.getState().commands.find((candidate) => candidate.label === label);
  if (!command) throw new Error(`No registered command has the label "${label}"`);
  act(() => command.run());
  return findDialog(title);
}

/** Presses the button `name` of the open confirmation dialog, and returns the dialog's text. */
export async function answerConfirmation(name: string): Promise<string> {
  const dialog = screen.getByRole('alertdialog');
  const { textContent } = dialog;
  await userEvent.click(within(dialog).getByRole('button', { name }));
  return textContent;
}

export function expectNoDialog(): void {
  expect(screen.queryByRole('dialog')).toBeNull();
}

/** Replaces the text of `field` in one input event. Unlike `userEvent.type`, it gives `[` and `{` no special meaning. */
export async function fillField(field: HTMLElement, text: string): Promise<void> {
  await userEvent.clear(field);
  if (text !== '') await userEvent.paste(text);
}

/** Returns the blobs that the app saves as files from now on. */
export function captureDownloads(): Blob[] {
  const blobs: Blob[] = [];
  vi.spyOn(URL, 'createObjectURL').mockImplementation((blob: Blob) => `blob:${blobs.push(blob)}`);
  vi.spyOn(HTMLAnchorElement.prototype, 'click').mockImplementation(() => undefined);
  return blobs;
}

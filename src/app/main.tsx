/** The composition root: it creates every service, starts the features, and renders the shell. */

import './ui/normalize-language';
// The base style sheet is imported first, so that a component's rule of equal specificity overrides it.
import '@fontsource-variable/inter/wght.css';
import './ui/base.css';
import { createRoot } from 'react-dom/client';
import { createErrorLogger } from '../util/errors';
import { startAnalysisOnDemand } from './analysis-runner/start';
import { type CommandRegistry, createCommandRegistry, provideCommandRegistry } from './commands/command-registry';
import { type AppServices, ExtensionRegistry, provideExtensions } from './extension-api/feature';
import { FEATURES } from './feature-list';
import { connectTeam } from './features/team/connect-team';
import { readStoredTheme } from './features/theme';
import { createNotificationStore, provideNotifications } from './notifications/notification-store';
import { showUnexpectedError } from './notifications/unexpected-errors';
import { provideFrameLoop } from './rendering/frame-loop';
import { startFrameLoop } from './rendering/start-frame-loop';
import { createSignalStyles, provideSignalStyles, type SignalStyles } from './rendering/traces/signal-styles';
import { MAX_HISTORY_US } from './session/retention';
import { Session } from './session/session';
import { provideSessions, SessionManager } from './session/session-manager';
import { parseUrlParams, provideUrlParams } from './session/url-params';
import { App } from './shell/app';
import { prefetchChunks } from './shell/prefetch-chunks';
import { pollCatalogue } from './sources/live/catalogue-polling';
import { firstWorkerLaunch } from './sources/live/launch';
import { LiveSource, provideLiveSource } from './sources/live/live-source';
import { syncSubscriptions } from './sources/live/subscriptions';
import { resolveHistoryOptions, resolveToken } from './sources/live/token';
import { createDialogStore, provideDialogs } from './ui/dialog-store';
import { createDisplayStore, provideDisplay } from './ui/display-store';
import { applyProviders } from './ui/service-context';
import { createLayout, createPage } from './workspace/edits';
import { createWorkspace, provideWorkspace } from './workspace/workspace';

declare global {
  interface Window {
    /** The running services, for the console, tests and benchmarks. This is not a stable interface. */
    pitwall: AppServices & { commandRegistry: CommandRegistry; signalStyles: SignalStyles };
  }
}

const urlParams = parseUrlParams(new URL(location.href));
const { server, transport, windowUs } = urlParams;
const liveSession = new Session(
  windowUs,
  (session) =>
    new LiveSource(session, firstWorkerLaunch, {
      server,
      transport,
      token: resolveToken(server),
      history: resolveHistoryOptions(urlParams),
      maxGapAgeUs: MAX_HISTORY_US,
      firstWindowUs: windowUs,
    }),
);
liveSession.vehicleSelection.setState({ vehicles: urlParams.vehicles });

const sessions = new SessionManager(liveSession);
const workspace = createWorkspace(createLayout([createPage('Overview')]));
const notifications = createNotificationStore();
window.addEventListener('unhandledrejection', ({ reason }) => showUnexpectedError(notifications, reason));
liveSession.source.workerErrors.subscribe((message) => showUnexpectedError(notifications, message));
const commandRegistry = createCommandRegistry();
const dialogs = createDialogStore();
const display = createDisplayStore({
  theme: urlParams.theme ?? readStoredTheme() ?? 'dark',
  isKiosk: urlParams.isKiosk,
});
const signalStyles = createSignalStyles(sessions, workspace);
const frameLoop = startFrameLoop(sessions, display);
const extensions = new ExtensionRegistry(FEATURES);
const liveSource = liveSession.source;
const team = connectTeam(liveSource, display);
const services = {
  team,
  urlParams,
  sessions,
  liveSource,
  workspace,
  notifications,
  dialogs,
  display,
  frameLoop,
  extensions,
};
window.pitwall = { ...services, commandRegistry, signalStyles };

for (const text of urlParams.warnings) notifications.show({ id: text, text });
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
syncSubscriptions(liveSession, notifications);
void pollCatalogue(liveSession);
startAnalysisOnDemand(sessions, workspace, notifications, team);
if (import.meta.env.PROD) prefetchChunks(notifications, display);

// Axis labels are drawn on canvases, which don't redraw when a font loads.
await document.fonts.load('1rem "Inter Variable"', '0').catch(createErrorLogger('load the font'));
createRoot(document.getElementById('root')!).render(applyProviders(providers, <App />));

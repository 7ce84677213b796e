import { requestSetup } from '../../../session/analysis';
import type { Session } from '../../../session/session';
import { getLoadedSpan } from '../../../session/telemetry';
import type { DisplayStore } from '../../../ui/display-store';
import { createFileName } from '../../../ui/file-name';
import { saveFile } from '../../../ui/save-file';
import { sleep } from '../../../ui/sleep';
import type { StyleResolver } from '../../../workspace/signal-style';
import type { Workspace } from '../../../workspace/workspace';
import { renderPanel } from '../panel-png';
import { formatReport, type Report } from './document';
import { createReportTables } from './tables';

/** Long enough for every panel to redraw, including one that waits for a frame with spare time. */
const REDRAW_MS = 700;
const SETUP_TIMEOUT_MS = 4_000;
const SETUP_POLL_INTERVAL_MS = 50;

/** Renders the page's panels in the light theme, for paper. A panel draws only while it is scrolled into view. */
async function renderCharts(session: Session, workspace: Workspace, display: DisplayStore): Promise<Report['charts']> {
  const { theme } = display.getState();
  const panels = [...document.querySelectorAll<HTMLElement>('.panel:not([data-kind="laps"], [data-kind="alarms"])')];
  const charts = [];
  display.setState({ theme: 'light' });
  try {
    for (const [index, panel] of panels.entries()) {
      const { top } = panel.getBoundingClientRect();
      panel.scrollIntoView({ block: 'nearest', behavior: 'instant' });
      if (index === 0 || Math.abs(panel.getBoundingClientRect().top - top) > 1) await sleep(REDRAW_MS);
      const url = (await renderPanel(session, workspace, panel)).toDataURL();
      charts.push({ label: panel.ariaLabel ?? '', url, widthPx: panel.offsetWidth });
    }
  } finally {
    display.setState({ theme });
  }
  return charts;
}

export async function saveReport(
  session: Session,
  workspace: Workspace,
  display: DisplayStore,
  resolveStyle: StyleResolver,
): Promise<void> {
  const { source, vehicleSelection, telemetry } = session;
  requestSetup(session.analysis);
  const charts = await renderCharts(session, workspace, display);
  const deadlineMs = performance.now() + SETUP_TIMEOUT_MS;
  while (!session.analysis.getState().setup?.runs && performance.now() < deadlineMs)
    await sleep(SETUP_POLL_INTERVAL_MS);
  const span = (source.isLive && getLoadedSpan(telemetry.getState())) || source.getAvailableRange();
  const subject = source.isLive ? vehicleSelection.getState().vehicles.join(', ') : source.name;
  const html = formatReport({
    title: `Run report: ${subject}`,
    tables: createReportTables(session, workspace, resolveStyle, span),
    charts,
  });
  saveFile(new Blob([html], { type: 'text/html' }), createFileName(`${subject} report`, span.fromUs, '.html'));
}

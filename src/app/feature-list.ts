import type { Feature } from './extension-api/feature';
import { alarmAlertsFeature } from './features/alarm-alerts';
import { alarmsFeature } from './features/alarms';
import { backgroundTabFeature } from './features/background-tab';
import { channelsFeature } from './features/channels';
import { compareFeature } from './features/compare';
import { connectionFeature } from './features/connection';
import { distributionsFeature } from './features/distributions';
import { exportFeature } from './features/export';
import { helpFeature } from './features/help';
import { historyFeature } from './features/history';
import { inspectorFeature } from './features/inspector';
import { kioskFeature } from './features/kiosk';
import { lapsFeature } from './features/laps';
import { layoutFeature } from './features/layout';
import { logsFeature } from './features/logs';
import { measureFeature } from './features/measure';
import { overloadFeature } from './features/overload';
import { queryServiceFeature } from './features/query-service';
import { recordingFeature } from './features/recording';
import { signalBrowserFeature } from './features/signal-browser';
import { sourcesFeature } from './features/sources';
import { teamFeature } from './features/team';
import { themeFeature } from './features/theme';
import { timelineFeature } from './features/timeline';
import { vehiclesFeature } from './features/vehicles';
import { wallsFeature } from './features/walls';
import { numberFeature } from './panels/big-number';
import { heatmapFeature } from './panels/heatmap';
import { scatterFeature } from './panels/scatter';
import { statesFeature } from './panels/state-lanes';
import { stripChartFeature } from './panels/strip-chart';
import { tableFeature } from './panels/table';
import { mapFeature } from './panels/track-map';

/** Every feature. Slots render their components, and menus list their panels, in this order. */
export const FEATURES: readonly Feature[] = [
  stripChartFeature,
  numberFeature,
  tableFeature,
  statesFeature,
  heatmapFeature,
  scatterFeature,
  mapFeature,
  distributionsFeature,
  signalBrowserFeature,
  vehiclesFeature,
  layoutFeature,
  channelsFeature,
  lapsFeature,
  alarmsFeature,
  alarmAlertsFeature,
  inspectorFeature,
  exportFeature,
  historyFeature,
  recordingFeature,
  logsFeature,
  compareFeature,
  sourcesFeature,
  overloadFeature,
  connectionFeature,
  queryServiceFeature,
  timelineFeature,
  measureFeature,
  teamFeature,
  themeFeature,
  kioskFeature,
  wallsFeature,
  backgroundTabFeature,
  helpFeature,
];

import { defineFeature } from '../../extension-api/feature';
import { preventSuspensionWhileHidden } from './prevent-suspension';
import { reportSuspensions } from './report-suspensions';

/** Keeps alarms and recording running in a hidden tab, and reports when the browser stopped them anyway. */
export const backgroundTabFeature = defineFeature({
  id: 'background-tab',
  start({ sessions, notifications }) {
    preventSuspensionWhileHidden(sessions.live);
    reportSuspensions(sessions.live, notifications);
  },
});

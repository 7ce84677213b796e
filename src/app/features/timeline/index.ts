import { defineFeature } from '../../extension-api/feature';
import { HistoryBar } from './history-bar';
import { useViewCommands } from './view-commands';

function ViewCommands() {
  useViewCommands();
  return null;
}

export const timelineFeature = defineFeature({
  id: 'timeline',
  slots: { background: ViewCommands, footer: HistoryBar },
});

import { useState } from 'react';
import { useStore } from 'zustand';
import { formatNameList } from '../../analysis-runner/format-names';
import { useExtensions } from '../../extension-api/feature';
import { canShowAnotherSignal } from '../../extension-api/panel-definition';
import { getCurrentPage, useWorkspace } from '../../workspace/workspace';

/**
 * Plots signals from the list. `hasTargetPanel` is true if a click adds to the active panel, and `resultText` describes
 * the last action for as long as its edit is the newest.
 */
export function usePlotSignals() {
  const workspace = useWorkspace();
  const extensions = useExtensions();
  const page = useStore(workspace, getCurrentPage);
  const activePanelId = useStore(workspace, (state) => state.activePanelId);
  const [result, setResult] = useState({ page, text: '' });
  const targetPanel = page.panels.find(
    (panel) => panel.id === activePanelId && canShowAnotherSignal(panel, extensions.findPanel(panel.kind)),
  );
  const plotPatterns = (patterns: string[], inNewChart: boolean) => {
    const panel = workspace.plotSignals(patterns, inNewChart ? undefined : targetPanel?.id);
    if (!panel) return;
    const editedPage = getCurrentPage(workspace.getState());
    const names = formatNameList(patterns);
    const addedText = panel.id === targetPanel?.id ? `Added ${names}.` : `Plotted ${names} in a new chart.`;
    setResult({ page: editedPage, text: editedPage === page ? `Already plotted: ${names}.` : addedText });
  };
  return {
    plotPatterns,
    hasTargetPanel: targetPanel !== undefined,
    resultText: result.page === page ? result.text : '',
  };
}

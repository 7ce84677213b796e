import { memo, useEffect, useMemo, useRef, useState } from 'react';
import { useStore } from 'zustand';
import { useExtensions } from '../../extension-api/feature';
import { canShowAnotherSignal } from '../../extension-api/panel-definition';
import { Slot } from '../../extension-api/slot';
import { RemoveSignalContext } from '../../rendering/traces/legend';
import { VisibleContext } from '../../rendering/use-frame';
import { useActiveSession } from '../../session/session-manager';
import { ErrorBoundary } from '../../ui/error-boundary';
import { useSignalDrop } from '../../ui/signal-drag';
import { removeSignal } from '../../workspace/edits';
import type { Panel } from '../../workspace/schema';
import { useWorkspace } from '../../workspace/workspace';
import { MissingSignalsNote } from './missing-signals';
import { PanelControls, PanelTitle } from './panel-controls';
import { SetupProblemNote } from './setup-problem-note';
import { usePanelReveal } from './use-panel-reveal';
import './panel-frame.css';
import '../../rendering/legend.css';
import { useTraces } from '../../rendering/traces/use-traces';

const MAX_TRACES = 512;

function PanelBody({ panel }: { panel: Panel }) {
  const workspace = useWorkspace();
  const definition = useExtensions().findPanel(panel.kind);
  const allTraces = useTraces(panel.signals, panel.vehicles);
  const traces = useMemo(() => allTraces.slice(0, MAX_TRACES), [allTraces]);
  const handleRemoveSignal = (name: string) =>
    workspace.edit((layout) =>
      removeSignal(
        layout,
        panel.id,
        name,
        allTraces.map((trace) => trace.name),
      ),
    );
  if (!definition)
    return <p className="empty">This version of Pitwall has no “{panel.kind}” panel. Its settings are kept.</p>;
  if (traces.length === 0 && !definition.needsNoSignals) {
    const noMatchMessage = `No signal matches ${panel.signals.join(', ')} yet.`;
    return (
      <p className="empty">
        <strong>{definition.label}</strong>
        {panel.signals.length > 0 ? (
          <MissingSignalsNote patterns={panel.signals}>{noMatchMessage}</MissingSignalsNote>
        ) : (
          <>
            Press <kbd>/</kbd> to find a signal, then click it or drag it here.
          </>
        )}
      </p>
    );
  }
  return (
    <RemoveSignalContext value={handleRemoveSignal}>
      <definition.View panel={panel} settings={panel.settings} traces={traces} />
      <MissingSignalsNote patterns={panel.signals} />
      <SetupProblemNote traces={traces} />
      {allTraces.length > traces.length && (
        <p className="panel-note">
          Showing the first {MAX_TRACES} of {allTraces.length} signals. Narrow the pattern to see the rest.
        </p>
      )}
    </RemoveSignalContext>
  );
}

/** The parts common to every panel: title, controls, a drop target for signals, and an error boundary. */
export const PanelFrame = memo(function PanelFrame({ panel }: { panel: Panel }) {
  const workspace = useWorkspace();
  const extensions = useExtensions();
  const isActive = useStore(workspace, (state) => state.activePanelId === panel.id);
  const root = useRef<HTMLElement>(null);
  const [isVisible, setVisible] = useState(true);
  const isHighlighted = usePanelReveal(panel.id, root);
  const acceptsSignals = canShowAnotherSignal(panel, extensions.findPanel(panel.kind));
  const dropHandlers = useSignalDrop((patterns) =>
    workspace.plotSignals(patterns, acceptsSignals ? panel.id : undefined),
  );
  const { view } = useActiveSession();
  const activatePanel = () => workspace.setState({ activePanelId: panel.id });
  const accessibleName =
    panel.title || panel.signals.join(', ') || (extensions.findPanel(panel.kind)?.label ?? panel.kind);

  useEffect(() => {
    const observer = new IntersectionObserver((entries) => setVisible(entries.at(-1)!.isIntersecting));
    observer.observe(root.current!);
    return () => observer.disconnect();
  }, []);

  return (
    <figure
      className="panel"
      ref={root}
      aria-label={accessibleName}
      data-id={panel.id}
      data-kind={panel.kind}
      data-active={isActive}
      // A touch that scrolls the page ends with `pointercancel`, and so selects no panel.
      onPointerDown={({ pointerType }) => pointerType !== 'touch' && activatePanel()}
      onPointerUp={({ pointerType }) => pointerType === 'touch' && activatePanel()}
      data-accepts-signals={acceptsSignals}
      data-highlighted={isHighlighted}
      onPointerDownCapture={() => view.handlePanelPress(!isActive)}
      onFocus={activatePanel}
      {...dropHandlers}
    >
      {panel.title && <PanelTitle panel={panel} />}
      <VisibleContext value={isVisible}>
        <ErrorBoundary name="This panel">
          <PanelBody panel={panel} />
        </ErrorBoundary>
      </VisibleContext>
      <Slot name="panelOverlay" panel={panel} />
      <PanelControls panel={panel} />
    </figure>
  );
});

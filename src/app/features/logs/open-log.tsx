import { FolderOpen } from 'lucide-react';
import { useEffect, useEffectEvent, useState } from 'react';
import { useCommands } from '../../commands/use-commands';
import type { OpenMode } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { showFilePicker } from '../../ui/file-picker';
import { lazy } from '../../ui/lazy';
import './open-log.css';

const OpenLogDialog = lazy(() => import('./open-dialog'));

const isCompanionFile = ({ name }: File) => /\.(dbc|ldx)$/i.test(name);

/** Returns the function that opens the logs among `files`, with the `.dbc` and `.ldx` files among them. */
function useOpenFiles(mode?: OpenMode): (files: File[]) => void {
  const dialogs = useDialogs();
  return (files) => {
    const companionFiles = files.filter(isCompanionFile);
    // Opening a companion file alone gives the error that says what it needs.
    const [file = files[0], ...otherLogs] = files.filter((candidate) => !isCompanionFile(candidate));
    if (!file) return;
    dialogs.confirmAndOpen(
      <OpenLogDialog file={file} companionFiles={companionFiles} mode={mode} nextFiles={otherLogs} />,
    );
  };
}

export function OpenLogButton({ mode }: { mode?: OpenMode | undefined }) {
  const openFiles = useOpenFiles(mode);
  return (
    <button type="button" className="button" onClick={() => showFilePicker(openFiles)}>
      <FolderOpen aria-hidden /> {mode === 'compare' ? 'Add' : 'Open'} a log file
    </button>
  );
}

/** Opens a file that is dropped anywhere on the page. */
export function LogDropTarget() {
  const openFiles = useOpenFiles();
  const [isDraggingOver, setDraggingOver] = useState(false);
  useCommands([
    {
      id: 'open-log',
      label: 'Open a log file',
      group: 'Files',
      keys: ['$mod+o'],
      run: () => showFilePicker(openFiles),
    },
  ]);
  const handleDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    const isHandled = event.defaultPrevented;
    event.preventDefault();
    setDraggingOver(event.type === 'dragover' && !isHandled);
    if (event.type === 'drop' && !isHandled) openFiles([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const controller = new AbortController();
    for (const type of ['dragover', 'dragleave', 'drop'] as const)
      window.addEventListener(type, (event) => handleDrag(event), controller);
    return () => controller.abort();
  }, []);
  return isDraggingOver && <p className="log-drop">Drop to open it as a log</p>;
}

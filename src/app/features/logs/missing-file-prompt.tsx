import { useEffect, useEffectEvent } from 'react';
import type { MissingFile } from '../../sources/log/worker';
import { showFilePicker } from '../../ui/file-picker';

/** Asks for the files that a log needs. While it is shown, files dropped anywhere on the page answer it. */
export function MissingFilePrompt({
  missingFile,
  onAnswer,
}: {
  missingFile: MissingFile;
  onAnswer(files: File[]): void;
}) {
  const handleDrag = useEffectEvent((event: DragEvent) => {
    if (!event.dataTransfer?.types.includes('Files')) return;
    event.preventDefault();
    if (event.type === 'drop') onAnswer([...event.dataTransfer.files]);
  });
  useEffect(() => {
    const controller = new AbortController();
    for (const type of ['dragover', 'drop'] as const)
      document.addEventListener(type, (event) => handleDrag(event), controller);
    return () => controller.abort();
  }, []);
  const { extension, message } = missingFile;
  return (
    <>
      <p role="status">{message}</p>
      <p className="hint">Drop one or more .{extension} files here, or choose them.</p>
      <div className="row actions">
        <button type="button" className="button primary" onClick={() => showFilePicker(onAnswer, `.${extension}`)}>
          Choose {extension.toUpperCase()} files
        </button>
      </div>
    </>
  );
}

/** Lets the user choose one or more files. `accept` lists extensions, such as `.dbc`. */
export function showFilePicker(onPick: (files: File[]) => void, accept = ''): void {
  const input = Object.assign(document.createElement('input'), { type: 'file', multiple: true, accept });
  input.onchange = () => onPick([...input.files!]);
  input.click();
}

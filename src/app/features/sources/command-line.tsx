import { Check, Copy } from 'lucide-react';
import { useState } from 'react';
import { copyText } from '../../ui/copy-text';
import { IconButton } from '../../ui/icon-button';

/** Text to type in a terminal, with a button that copies it. */
export function CommandLine({ text }: { text: string }) {
  const [copiedText, setCopiedText] = useState<string>();
  const isCopied = copiedText === text;
  return (
    <div className="command-line">
      <code>{text}</code>
      <IconButton
        icon={isCopied ? Check : Copy}
        label={isCopied ? 'Copied' : 'Copy'}
        onClick={() => copyText(text) && setCopiedText(text)}
      />
    </div>
  );
}

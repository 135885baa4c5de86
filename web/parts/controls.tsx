import type { ComponentChildren, VNode } from 'preact';

import { usePage } from '../page';
import type { State } from '../state';

/** One thing that narrows the view, and the way to undo it. */
export function Chip({
  undo,
  children,
}: {
  undo: Partial<State>;
  children: ComponentChildren;
}): VNode {
  const { update } = usePage();
  return (
    <span class="chip">
      <span>{children}</span>
      <button type="button" aria-label="Remove" onClick={() => update(undo)}>
        ×
      </button>
    </span>
  );
}

type Flag = { [Key in keyof State]: State[Key] extends boolean ? Key : never }[keyof State];

export function Checkbox(props: { flag: Flag; label: string; reset?: Partial<State> }): VNode {
  const { state, update } = usePage();
  return (
    <label>
      <input
        type="checkbox"
        checked={state[props.flag]}
        onChange={(event) => update({ ...props.reset, [props.flag]: event.currentTarget.checked })}
      />
      {props.label}
    </label>
  );
}

export function Choice(props: {
  label: string;
  title?: string;
  value: string;
  options: [value: string, text: string][];
  onChoose: (value: string) => void;
}): VNode {
  return (
    <select
      aria-label={props.label}
      title={props.title ?? props.label}
      value={props.value}
      onChange={(event) => props.onChoose(event.currentTarget.value)}
    >
      {props.options.map(([value, text]) => (
        <option key={value} value={value}>
          {text}
        </option>
      ))}
    </select>
  );
}

export function Swatch({ colour }: { colour: string | undefined }): VNode {
  return <i class="swatch" style={{ background: colour }} />;
}

export function Empty({ title, children }: { title: string; children?: ComponentChildren }): VNode {
  return (
    <div class="empty">
      <h2>{title}</h2>
      {children}
    </div>
  );
}

/** For a question that the server refused, as it does one from the address of another trace. */
export function Failure({ error }: { error: string }): VNode {
  return (
    <Empty title="This view cannot be shown">
      <p role="alert">{error}</p>
      <a href="./">Start over</a>
    </Empty>
  );
}

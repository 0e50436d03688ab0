// Asking the server. An answer is lines of JSON, and hanging up cancels the work.

const { useEffect, useRef, useState } = React;

/** @type {Problem} */
const GONE = { message: "The workbench does not answer.", hint: "It may have been stopped." };

/** @param {ReadableStream<Uint8Array>} body */
async function* linesOf(body) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const [first, ...more] = read.value.split("\n");
    const lines = [rest + first, ...more];
    rest = lines.pop() ?? "";
    yield* lines;
  }
}

/**
 * @param {string} name
 * @param {object} values
 * @param {File | undefined} file
 * @param {AbortSignal} signal
 * @param {(progress: Progress) => void} onProgress
 * @returns {Promise<TaskState<any>>}
 */
async function ask(name, values, file, signal, onProgress) {
  const query = file ? `?${new URLSearchParams({ ...values, file: file.name })}` : "";
  try {
    const body = file ?? JSON.stringify(values);
    const response = await fetch(`api/${name}${query}`, { method: "POST", body, signal });
    if (!response.ok || !response.body) return { error: { message: await response.text() } };
    for await (const line of linesOf(response.body)) {
      const { progress, ...end } = JSON.parse(line);
      if (!progress) return { sql: end.answer?.sql, ...end };
      onProgress(progress);
    }
  } catch (error) {
    if (!signal.aborted) console.warn(error);
  }
  return { error: GONE };
}

/**
 * Work that the user starts. Starting it again cancels the last.
 * @template {keyof Answers} Name
 * @param {Name} name
 */
export function useAction(name) {
  const [state, setState] = useState(/** @type {TaskState<Answers[Name]>} */ ({}));
  const current = useRef(new AbortController());
  useEffect(() => () => current.current.abort(), []);

  /** @param {TaskState<Answers[Name]>} next */
  const reset = (next = {}) => {
    current.current.abort();
    setState(next);
  };

  /**
   * @param {object} values
   * @param {File} [file]
   * @returns {Promise<(Answers[Name] & Common) | undefined>}
   */
  async function start(values, file) {
    current.current.abort();
    const { signal } = (current.current = new AbortController());
    setState(({ answer, sql }) => ({ answer, sql, running: true }));
    const end = await ask(name, values, file, signal, (progress) => {
      if (!signal.aborted) setState((before) => ({ ...before, progress }));
    });
    if (signal.aborted) return undefined;
    setState(end);
    return end.answer;
  }

  return { ...state, start, reset, cancel: () => reset({ cancelled: true }) };
}

/**
 * Work that follows its arguments, and waits while there are none.
 * @template {keyof Answers} Name
 * @param {Name} name
 * @param {object | null | undefined | false} values
 * @returns {Task<Answers[Name]> & {retry(): void}}
 */
export function useTask(name, values) {
  const action = useAction(name);
  const key = JSON.stringify(values || null);
  const started = useRef("null");
  const retry = () => {
    started.current = key;
    if (values) action.start(values);
    else action.reset();
  };
  useEffect(retry, [key]);
  return { ...action, running: action.running || started.current !== key, retry };
}

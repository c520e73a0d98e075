// Runs a task through the client that is generated beside this file, and prints what it delivered.
import { Api } from "./Api";

declare const process: { argv: string[] };

async function main(baseUrl: string, key: string, prompt: string) {
  const garage = new Api({
    baseUrl,
    baseApiParams: { format: "json" },
    securityWorker: () => ({ headers: { Authorization: `Bearer ${key}` } }),
  });
  const submitted = await garage.tasks.submitTask({ type: "csv", input: { prompt } });
  const { data: task } = await garage.tasks.getTask(submitted.data.id, { wait_ms: 60_000 });
  const [file] = task.result.files;
  const content = await garage.tasks.downloadTaskFile(task.id, file.path, { format: "text" });
  console.log(JSON.stringify({ status: task.status, path: file.path, content: content.data }));
}

main(process.argv[2], process.argv[3], process.argv[4]);

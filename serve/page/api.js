// Calls to the service. A refusal becomes an Error with the service's own words.

export async function call(route, body, signal) {
  const token = sessionStorage.getItem("token");
  const response = await fetch(`v1/${route}`, {
    method: body ? "POST" : "GET",
    headers: { "Content-Type": "application/json", ...(token && { Authorization: `Bearer ${token}` }) },
    body: body && JSON.stringify(body),
    signal,
  }).catch(() => {
    throw new Error("The service can't be reached. Check that it is still running.");
  });
  if (response.ok) return response;
  if (response.status === 401 && (await askForToken())) return call(route, body, signal);
  const json = response.headers.get("Content-Type")?.includes("json");
  throw new Error(json ? (await response.json()).detail : await response.text());
}

export async function download(route, body) {
  const response = await call(route, body);
  const link = document.createElement("a");
  link.download = response.headers.get("Content-Disposition").match(/filename="(.+)"/)[1];
  link.href = URL.createObjectURL(await response.blob());
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

async function askForToken() {
  const dialog = document.querySelector("#sign-in");
  dialog.returnValue = "";
  dialog.showModal();
  await new Promise((resolve) => dialog.addEventListener("close", resolve, { once: true }));
  if (dialog.returnValue) sessionStorage.setItem("token", dialog.querySelector("input").value.trim());
  return dialog.returnValue;
}

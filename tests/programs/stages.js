// Spends 75 % of its time under first() and 25 % under second().
function spin(count) {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += Math.sqrt(i);
  return sum;
}

function first() {
  return spin(300000) + 1;
}

function second() {
  return spin(100000) + 2;
}

function rounds() {
  let sum = 0;
  while (process.cpuUsage().user < 600000) sum += first() + second();
  return sum;
}

rounds();

"use strict";(()=>{window===top&&(window.close=new Proxy(window.close,{apply(){}}));})();
